"""The layouts in which benchmarks are published: xlsa17, and their own releases."""
