"""Readable mode: turn a belief into prompts that a person could have typed."""
