"""What a method is, what it is given, and how a fitted one is applied."""
