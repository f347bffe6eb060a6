"""How right captions, questions, fields and `--like` are, and what they cost."""
