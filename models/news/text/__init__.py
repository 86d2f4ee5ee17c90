"""Plain text, and what is known of words in general, in English and Chinese."""
