"""Reading a pair: its wrapping, words, shape, language and aligned edits."""
