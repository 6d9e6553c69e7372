"""Intents: the things that prompts ask for, and how to read them from a prompt or a reply."""
