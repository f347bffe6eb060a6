"""Many files: worker processes, Ray, and runs that can be resumed."""
