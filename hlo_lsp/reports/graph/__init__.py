"""The report of `hlo-lsp graph`."""
