"""The zero-shot methods. A file that is added here, or in a folder below, needs no listing."""
