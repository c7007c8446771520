"""The syntax of HLO text, shipped as the package `hlo_lsp.grammar`."""
