"""Readable mode: from a belief to prompts that a person could have typed."""
