"""Cleaning and transforming tables."""
