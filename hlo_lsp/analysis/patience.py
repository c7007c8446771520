from hlo_lsp.cancellation import checkpoint as pause

__all__ = ["pause"]
