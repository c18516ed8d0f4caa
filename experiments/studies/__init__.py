"""The measurements that the programs make, apart from their flags and files."""
