"""Arrays and the searches over them. Nothing here knows of prompts or pairs."""
