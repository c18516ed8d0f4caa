"""The figures that only launchers draw."""
