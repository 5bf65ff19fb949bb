"""A rendered survey flight over a made-up car park, with its exact ground truth."""
