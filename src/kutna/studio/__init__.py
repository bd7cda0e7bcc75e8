"""The studio: a local server for the visual designer."""
