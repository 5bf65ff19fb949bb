"""A parser for each label format. What a file says is checked against its image elsewhere."""
