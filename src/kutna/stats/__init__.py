"""Describing and testing."""
