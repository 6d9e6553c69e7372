"""A bank: its files on disk, its head, and its indexes of prompts and of pairs."""
