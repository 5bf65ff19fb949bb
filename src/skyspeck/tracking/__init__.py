"""Following objects through video under a moving camera."""
