"""Models as PMML 4.4, with their preparation."""
