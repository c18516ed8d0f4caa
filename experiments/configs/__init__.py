"""The packaged configs, which `--config=NAME` finds by name."""
