"""Makes the sample files: `python -m samples.making`, from the project's root. The speed benchmark uses it too."""
