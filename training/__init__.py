"""The bundled models' recipes, our own corpus, and the papers' experiments. None of it is installed."""
