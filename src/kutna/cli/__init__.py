"""The `kutna` command."""
