"""The optional local language model, which polishes answers and evolves banks."""
