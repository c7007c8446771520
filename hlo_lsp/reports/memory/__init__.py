"""The report of `hlo-lsp memory`, and the figures of memory that other reports share."""
