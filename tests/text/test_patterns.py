import re

import pytest

from hlo_lsp.text import patterns

EXPRESSION = r"(?i)(?P<name>[a-z]++)(\d)?(?P<rest>.*)"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Does what a new process does."""

    def start(file=tmp_path / "patterns"):
        monkeypatch.setattr(patterns, "_FILE", str(file))
        monkeypatch.setattr(patterns, "_PROGRAMS", patterns._stored(str(file)))
        return patterns.regex(EXPRESSION, re.ASCII)

    return start


def test_a_kept_pattern_is_that_of_re_without_compiling(start, monkeypatch):
    expected = re.compile(EXPRESSION, re.ASCII)
    start()
    monkeypatch.setattr(patterns, "_program", None)
    monkeypatch.setattr(patterns, "re", None)
    kept = start()
    assert kept == expected
    assert kept.match("Ab1c").groupdict() == {"name": "Ab", "rest": "c"}
    assert kept.match("Ab1c").lastgroup == "rest"


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data[:20] + b"?" + data[21:], bytes.upper])
def test_a_damaged_file_is_made_anew(start, tmp_path, damage):
    start()
    whole = (file := tmp_path / "patterns").read_bytes()
    file.write_bytes(damage(whole))
    assert start() == re.compile(EXPRESSION, re.ASCII)
    assert file.read_bytes() == whole


def test_no_folder_is_needed(start, tmp_path):
    assert start(tmp_path / "absent" / "patterns") == re.compile(EXPRESSION, re.ASCII)
