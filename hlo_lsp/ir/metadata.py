"""What a framework says about an instruction."""

from typing import NamedTuple


class Metadata(NamedTuple):
    """A field that is left out is empty, or 0."""

    op_type: str = ""
    op_name: str = ""
    source_file: str = ""
    source_line: int = 0
    stack_frame_id: int = 0
