"""A thin LSP shell for each feature."""
