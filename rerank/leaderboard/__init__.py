"""Leaderboard mode: turn a belief into whatever text scores best."""
