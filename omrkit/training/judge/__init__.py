"""The bundled model's second network, which decides the places that the first leaves in doubt."""
