"""Learners: a table goes in and a model comes out."""
