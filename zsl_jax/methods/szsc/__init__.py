"""Selective zero-shot classification (Song et al. 2018), and the LAD that it builds on."""
