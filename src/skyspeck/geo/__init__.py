"""From pixels to positions on the ground."""
