"""Reading files that are too large for memory: cut them into chunks, survey those, settle the types, then audit."""
