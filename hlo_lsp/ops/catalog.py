"""Every opcode, declared. All that lies outside `ops` looks them up here."""

from hlo_lsp.declarations import declare_all
from hlo_lsp.ops import families
from hlo_lsp.ops.registry import OPCODES, Opcode, canonical_name, declaration_of, exactly, find_opcode

__all__ = ["OPCODES", "Opcode", "canonical_name", "declaration_of", "exactly", "find_opcode"]

declare_all(families)
