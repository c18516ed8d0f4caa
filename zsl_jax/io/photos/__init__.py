"""Photos: finding and decoding them, and turning them into features."""
