"""The GPU that a dump was compiled for, as XLA describes it in a file beside the dump."""

import glob
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.text.dump_names import dump_name, untimed
from hlo_lsp.text.wording import shorten

_SIZE = re.compile(r"\bdevice_memory_size: (\d{1,20})")
_NAME = re.compile(r'\bdevice_description_str: "([^"]+)"')


class Gpu(NamedTuple):
    name: str
    bytes: int


def gpu_beside(dump: Path) -> Gpu | None:
    name = dump_name(dump.name)
    for path in dump.parent.glob(f"*{glob.escape(untimed(name.module))}.gpu_target_config.pbtxt*") if name else ():
        with suppress(UnreadableFile):
            text = read_text(path)
            if (size := _SIZE.search(text)) and int(size[1]):
                return Gpu(shorten(found[1], 60) if (found := _NAME.search(text)) else "GPU", int(size[1]))
    return None
