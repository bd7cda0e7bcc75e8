"""Finding what would make a score too good: ids, copies of the label, repeated customers and time."""
