"""Training and export: the only part of omrkit that imports torch."""
