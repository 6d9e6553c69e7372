"""From candidates to an answer: signals, the ranker, fusion, confidence, and the two modes."""
