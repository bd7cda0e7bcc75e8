"""Writing tables, models and processes."""
