"""Gold corpora of analysed sentences, and scores against them."""
