"""The report of `hlo-lsp explain`."""
