"""Answer in several processes."""
