"""The names of a table's columns once it has been read. They are those of Kaggle's files."""

ID, ORIGINAL, REWRITTEN, PROMPT = "id", "original_text", "rewritten_text", "rewrite_prompt"
TEXTS = [ORIGINAL, REWRITTEN]
