"""The folder that `run` leaves."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hlo_lsp.cli.options import require_empty_folder
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.run_record import RECORD_FILE, RunRecord, save_record
from hlo_lsp.text.dump_names import dump_name

_XLAS_FILE = re.compile(r"(?:(?P<time>\d{16})\.)?(?P<name>module_(?P<number>\d+)\..*)")
_ALSO_READ = re.compile(r"-(?:memory-usage-report|buffer-assignment)\.txt$|gpu_target_config")
_NOT_WRITTEN = re.compile(rb"Could not write XLA debug data to .*[:;] ([^\r\n]{1,200})")


def new_folder(wanted: Path | None, record: RunRecord) -> Path:
    """Returns a folder that holds only the record. Writing that shows in good time that XLA can write there."""
    try:
        require_empty_folder(wanted, "runs")
        folder = wanted or Path(tempfile.mkdtemp(prefix="hlo-lsp-"))
        folder.mkdir(parents=True, exist_ok=True)
        try:
            save_record(folder, record)
        except OSError:
            abandon(folder, is_temporary=not wanted)
            raise
    except OSError as error:
        place = wanted or "a temporary folder"
        raise NoAnswer(f"cannot write to {place}: {error.strerror}; name another folder with --dump") from error
    return folder


def abandon(folder: Path, is_temporary: bool) -> None:
    """Takes back what `new_folder` wrote, so that the same command can be tried again."""
    with suppress(OSError):
        (folder / RECORD_FILE).unlink(missing_ok=True)
        if is_temporary:
            folder.rmdir()


def write_failures(folder: Path, stderr: bytes) -> list[str]:
    """Returns a sentence if XLA could not write all its dumps. It only logs that, and logs can be silenced."""
    if logged := _NOT_WRITTEN.search(stderr):
        return [f"XLA could not write every dump ({logged[1].decode(errors='replace')}), so some are missing or cut."]
    with suppress(OSError):
        if not shutil.disk_usage(folder).free:
            return ["The disk was full, so some dumps may be missing or cut."]
    return []


def remove_unread(folder: Path) -> None:
    """Deletes the files of XLA's that hlo-lsp never reads, such as object code."""
    files = [found for found in map(_XLAS_FILE.fullmatch, os.listdir(folder)) if found]
    names = {found: dump_name(found[0]) for found in files}
    finals = {found.group("time", "number"): folder / found[0] for found in files if (n := names[found]) and n.is_final}
    for found in files:
        if not (names[found] or _ALSO_READ.search(found[0])):
            with suppress(OSError):
                _remove(folder / found[0], finals.get(found.group("time", "number")))


def _remove(path: Path, final_dump: Path | None) -> None:
    """Leaves the file's time on its module's final dump, since a module's latest file tells when compiling ended."""
    if final_dump and (time := path.stat().st_mtime) > final_dump.stat().st_mtime:
        os.utime(final_dump, (time, time))
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def remove_times(folder: Path) -> None:
    """Gives the dumps XLA's usual names, without the time in front, unless several processes have dumped."""
    timed = [found for found in map(_XLAS_FILE.fullmatch, os.listdir(folder)) if found and found["time"]]
    are_apart = len({found["number"] for found in timed}) == len({found.group("time", "number") for found in timed})
    if are_apart and not any(os.path.lexists(folder / found["name"]) for found in timed):
        for found in timed:
            (folder / found[0]).rename(folder / found["name"])


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
