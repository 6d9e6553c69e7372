"""The pair encoder: its inputs, its weights, the graph that runs it, and how it is trained."""
