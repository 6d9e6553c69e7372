"""A bank: its files on disk, its training set, its two indexes, and fetching from them."""
