"""Tables too large for memory. Operators use `parts` and `passes`, which also serve a table in memory."""
