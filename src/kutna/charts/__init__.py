"""Figures from frames, as plain Plotly specifications."""
