"""Align a pair's texts, check what the edits prove, and word that for a person."""
