"""The published methods that the two papers compare against, and later ones."""
