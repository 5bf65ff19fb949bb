"""Writing the label formats: as results of `detect`, and as whole data sets for `convert`."""
