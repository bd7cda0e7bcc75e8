"""Scoring models on rows they have not seen."""
