"""Reading a search query in everyday words."""
