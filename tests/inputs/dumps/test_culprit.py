import pytest

from hlo_lsp.document.settings import Settings
from hlo_lsp.features.passes import ModuleDumps
from tests.support.dump_folders import write_dumps


@pytest.mark.parametrize(("faulty", "expected"), [((), None), (range(4, 8), 4)])
@pytest.mark.parametrize("unfinished", [0, 2, 7])
def test_a_dump_that_was_still_being_written_is_not_blamed(tmp_path, unfinished, faulty, expected):
    paths, seen = write_dumps(tmp_path, faulty), set()

    def read(path):
        is_cut = path == paths[unfinished] and path not in seen
        seen.add(path)
        return path.read_text()[: -40 if is_cut else None]

    invalid = ModuleDumps(paths[0]).first_invalid(Settings(), read)
    assert (invalid and paths.index(invalid.dump.path)) == expected
