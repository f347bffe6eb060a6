"""Checkpoints from super-gradients, and its trainer as an engine. Only `engine` imports it."""
