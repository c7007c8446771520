"""The fast route, for a statement on one line as XLA prints it."""
