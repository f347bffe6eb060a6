"""Errors on real pages that the model never trained on."""
