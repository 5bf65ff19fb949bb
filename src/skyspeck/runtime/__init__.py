"""Running an exported model, and the bundled weights."""
