"""Figures from arrays, as plain Plotly specifications. Builders take users' text as it is, and escape it."""
