"""Many files, over worker processes or Ray."""
