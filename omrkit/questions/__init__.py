"""From boxes to answers: captions, questions, form fields and reading order."""
