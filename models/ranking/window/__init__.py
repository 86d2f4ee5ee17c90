"""What the rankers know of the articles: their entries, words, stories, ties and heat."""
