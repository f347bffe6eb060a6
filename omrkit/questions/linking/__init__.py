"""Which text belongs to which box. It works on upright phrases, wherever they came from."""
