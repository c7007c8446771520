"""Paths and URIs in the forms of Windows and macOS, which the tests do not run on."""

from pathlib import PureWindowsPath

import pytest

from hlo_lsp.server.convert import path_of, uri_of


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr("pygls.uris.IS_WIN", True)


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/Users/Zo%C3%AB%20B/m.hlo", r"C:\Users\Zoë B\m.hlo"),  # As VS Code writes it.
        ("file:///C:/dumps/m%231.hlo", r"C:\dumps\m#1.hlo"),  # As Neovim does.
        ("file://localhost/C:/m.hlo", r"C:\m.hlo"),
        ("file://wsl.localhost/Ubuntu/tmp/m.hlo", r"\\wsl.localhost\Ubuntu\tmp\m.hlo"),
    ],
)
def test_windows(windows, uri, path):
    assert PureWindowsPath(path_of(uri)) == PureWindowsPath(path)
    assert path_of(uri_of(path)) == path_of(uri)


def test_windows_paths_become_uris_without_backslashes(windows):
    assert uri_of(r"D:\my dumps\50%.hlo") == "file:///d:/my%20dumps/50%25.hlo"
    assert uri_of(r"\\server\share\m.hlo") == "file://server/share/m.hlo"


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///Users/z/Library/Application%20Support/m.hlo", "/Users/z/Library/Application Support/m.hlo"),
        ("file:///Volumes/Zoe%CC%88/m.hlo", "/Volumes/Zoe\u0308/m.hlo"),  # Its accents stand apart.
        ("file:///private/tmp/a%5Cb%3F.hlo", "/private/tmp/a\\b?.hlo"),
    ],
)
def test_macos(uri, path):
    assert (path_of(uri), uri_of(path)) == (path, uri)
    assert path_of(uri.replace("///", "//localhost/")) == path


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "git:/m.hlo?ref", "file:///a%00b", "file://[/m.hlo", ""])
def test_what_is_no_file_has_no_path(uri):
    assert path_of(uri) is None
