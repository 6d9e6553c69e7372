"""Leaderboard mode: from a belief to whatever text scores best."""
