"""The judges, which turn samples into probabilities; and the forecast and threshold of each."""
