"""Turn candidates into an answer: signals, the ranker, fusion, confidence, and the two modes."""
