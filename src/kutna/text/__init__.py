"""Text: tokens, n-grams, sparse vectors, topics and near duplicates."""
