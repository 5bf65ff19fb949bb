"""Boxes, detections, suppression, the model card and errors: what every stage shares."""
