"""From candidates to an answer: reranking, confidence, fusion, decoding, slots and polish."""
