"""Photos, video, rasters and drone metadata."""
