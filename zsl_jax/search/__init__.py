"""Searching a gallery in everyday words."""
