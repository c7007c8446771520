"""The report of `hlo-lsp diff`."""
