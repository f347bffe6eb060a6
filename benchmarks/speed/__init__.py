"""How fast omrkit is, beside the tutorial's pipeline and boxdetect. docs/speed.md has the commands."""
