"""The program that answers frames for an ONNX submission. docs/onnx.md describes what it takes."""
