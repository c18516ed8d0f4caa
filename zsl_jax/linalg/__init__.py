"""Numerical kernels. They know nothing of files, names or configs."""
