"""Rule models, and the algorithms that learn them."""
