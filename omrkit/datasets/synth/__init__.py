"""Pages made by program, with exact labels: printed, marked, handled and captured, in that order."""
