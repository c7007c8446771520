"""Between an editor's URIs and the paths of this machine."""

from pygls.uris import from_fs_path, to_fs_path


def path_of(uri: str) -> str | None:
    """None for a document that is not a file here, such as an untitled one."""
    # Some editors name this machine, which would make the path that of a network share.
    local = uri.replace("file://localhost/", "file:///", 1)
    try:
        path = to_fs_path(local)
    except ValueError:
        return None
    return path if path and "\0" not in path else None


def uri_of(path: str) -> str:
    return from_fs_path(path) or ""
