"""The open world: one distribution over trained classes, described classes and none of these."""
