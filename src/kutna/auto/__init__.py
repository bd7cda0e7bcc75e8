"""Unaided mining: decides which operators to run."""
