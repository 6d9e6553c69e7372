"""Infer the one instruction that several pairs share. Start reading at assemble.py."""
