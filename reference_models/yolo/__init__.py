"""Detectors in darknet's format: YOLOv4, YOLOv4-tiny, our small one, and a team's own."""
