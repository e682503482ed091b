"""The bundled papers' model, and the papers' experiments. docs/papers.md gives the commands and the results."""
