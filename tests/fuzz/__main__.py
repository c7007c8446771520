"""Coverage-guided fuzzing of the parser, edits and verifier. It needs `pip install atheris`.

python -m tests.fuzz CORPUS_DIR -max_total_time=1200 -timeout=20
"""

import sys
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hlo_lsp"]):
    from tests import snippets
    from tests.fuzz.inputs import mutate, run, seeds


def sow(corpus):
    """Seeds an empty corpus with the examples of the codes and the modules that the tests check."""
    import pytest

    pytest.main(["-q", "tests/ops", "tests/verify", "tests/syntax"])
    for number, text in enumerate([*seeds(), *(text for text, _ in snippets.CHECKED)]):
        (corpus / f"seed-{number}").write_text(text)


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
if not any(folder.iterdir()):
    sow(folder)
# `Fuzz` replaces `atheris.Mutate`, so it is looked up at each call.
mutator = partial(mutate, otherwise=lambda data, size: atheris.Mutate(data, size))
atheris.Setup([*sys.argv, "-max_len=4096"], run, custom_mutator=mutator)
atheris.Fuzz()
