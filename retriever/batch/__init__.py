"""`recover` for a table: in pieces, which lets it resume and keep to an optional time limit."""
