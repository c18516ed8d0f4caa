"""Methods that add something to any other method."""
