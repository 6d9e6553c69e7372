"""Basic analysis of text: words, sentences, layout and language."""
