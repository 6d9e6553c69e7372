"""From several pairs to the one instruction that they share. Start at assemble.py."""
