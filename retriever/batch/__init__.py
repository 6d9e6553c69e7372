"""`recover` for a whole table: in pieces, on all cores, resumable, and within a time limit."""
