"""Figures. They need no display, and change no matplotlib setting."""
