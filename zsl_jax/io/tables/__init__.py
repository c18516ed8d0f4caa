"""Spreadsheets: their cells, the class table, and the tables layout."""
