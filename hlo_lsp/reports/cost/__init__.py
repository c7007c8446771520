"""The report of `hlo-lsp cost`."""
