"""A page's text as upright phrases, from its text layer or by OCR."""
