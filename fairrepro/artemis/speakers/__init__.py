"""Networks that explain a painting's emotion, and the scoring of what they say."""
