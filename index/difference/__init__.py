"""From a pair to its difference embedding. Start at pair_encoder.py."""
