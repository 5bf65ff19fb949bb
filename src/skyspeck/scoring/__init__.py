"""Matching detections to labels, and the scoring protocols."""
