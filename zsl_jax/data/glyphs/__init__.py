"""The built-in dataset of accented letters."""
