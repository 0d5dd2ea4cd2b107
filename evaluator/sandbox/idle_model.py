"""A model that does nothing. Its time per frame is the transport's."""

from evaluator.sandbox.frame_protocol import Channel, FrameFormat

if __name__ == "__main__":
    Channel().serve(FrameFormat(), lambda pixels, inputs: {})
