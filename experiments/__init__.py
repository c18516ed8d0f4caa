"""Launchers for the experiments of the two papers. The library never imports them."""
