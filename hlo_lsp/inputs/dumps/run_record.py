"""What `hlo-lsp run` records of a run, beside its dumps."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path

RECORD_FILE = "run.json"
FORMAT = 2
"""The version of the folder's format. A folder of version 1 has no record."""


@dataclass(frozen=True)
class RunRecord:
    command: list[str]
    memory_fraction: float | None
    """The share of a GPU that the environment let JAX use, or None where it did not say."""
    caveats: list[str]
    """Sentences on what the dumps may lack."""


def save_record(folder: Path, record: RunRecord) -> None:
    fields = {
        "format": FORMAT,
        "command": record.command,
        "memoryFraction": record.memory_fraction,
        "caveats": record.caveats,
    }
    write_privately(folder / RECORD_FILE, json.dumps(fields, indent=2) + "\n")


def record_in(folder: Path) -> RunRecord | None:
    """Returns the folder's record, or None where it has none, or one that is damaged or of another version."""
    try:
        fields = json.loads((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    match fields:
        case {
            "format": version,
            "command": list(command),
            "memoryFraction": None | int() | float() as fraction,
            "caveats": list(caveats),
        } if version == FORMAT and all(isinstance(text, str) for text in command + caveats):
            return RunRecord(command, fraction, caveats) if fraction is None or 0 < fraction < math.inf else None
    return None


def write_privately(path: Path, text: str) -> None:
    """Writes a file that only its owner can read, since commands and messages may hold secrets."""
    with open(path, "w", encoding="utf-8", newline="", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
