"""Searching a gallery by everyday words: the queries, the searcher and the index."""
