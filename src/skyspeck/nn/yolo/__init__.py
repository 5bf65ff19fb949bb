"""YOLO11, and the switches that make MSF-YOLO and YOLOFLY of it. docs/papers.md has the equations."""
