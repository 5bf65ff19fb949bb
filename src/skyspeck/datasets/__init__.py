"""Labelled images: one dataset type, and a reader for each format."""
