"""What a label goes with, and what predictions of it are worth, in the data's own words and units."""
