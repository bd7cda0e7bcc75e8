"""Hierarchies of clusters. Each method finds `Joins`, `merges.py` makes a tree of them, and `model.py` shows it."""
