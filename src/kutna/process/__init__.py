"""The process file and its runner."""
