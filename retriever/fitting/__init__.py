"""Fit a bank to its rows, store the result, and open it."""
