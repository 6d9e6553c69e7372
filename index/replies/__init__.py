"""Find the rewrite inside a chat model's reply."""
