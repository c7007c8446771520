"""Text to statements, with spans and syntax errors. No name is resolved here."""
