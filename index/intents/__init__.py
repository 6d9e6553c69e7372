"""Intents: the things that prompts ask for, and what a pair proves of each."""
