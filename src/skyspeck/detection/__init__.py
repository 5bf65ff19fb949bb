"""From a frame of any size to its boxes."""
