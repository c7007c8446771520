"""From an edit to its diagnostics, and from a request to its answer."""

import itertools
import random
import re
import statistics
import time
from collections import Counter
from contextlib import contextmanager

from tests.support import generated
from tests.support.wire import Wire, at, between

URI = "untitled:benchmark"
_USE = re.compile(
    r"\s+(?:ROOT )?%?[\w.\-]+ = \S+ (?:add|multiply|reshape|broadcast|convert|tanh)\((?:\S+ (?=%))?%?(\w)"
)


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


class Editor:
    def __init__(self, wire, text):
        self.wire, self.text, self.lines, self.versions = wire, text, text.split("\n"), itertools.count(2)
        found = [(n, use.start(1)) for n, line in enumerate(self.lines) if (use := _USE.match(line))]
        self.uses = random.Random(0).choices(found, k=40) if found else []

    def replace(self, text, start=None, end=None):
        version = next(self.versions)
        self.wire.change(URI, version, text, start, end)
        return self.wire.diagnostics(URI, version)

    def there_and_back(self, line, column, old, new):
        """The times of an edit and of undoing it."""
        pieces = new.split("\n")
        end = (line + len(pieces) - 1, len(pieces[-1]) + column * (len(pieces) == 1))
        there = timed(self.replace, new, (line, column), (line, column + len(old)))
        start = time.perf_counter()
        left = self.replace(old, (line, column), end)
        assert not [diagnostic for diagnostic in left if diagnostic["severity"] == 1], left[0]
        return [there, time.perf_counter() - start]

    def find(self, pattern):
        return next((n, found) for n, line in enumerate(self.lines) if (found := re.search(pattern, line)))


@contextmanager
def opened(text, language="hlo"):
    with Wire(timeout=600) as wire:
        wire.initialize()
        wire.open(URI, text, language)
        wire.diagnostics(URI, 1)
        yield Editor(wire, text)


def edits(text):
    """Each figure but the first is the slower of the edit and its undoing, as the median of three tries."""
    with opened(text) as editor:
        yield (
            "keystroke, 95th percentile",
            p95([t for use in editor.uses for t in editor.there_and_back(*use, "", "Q")]),
        )
        for label, edit in _costly_edits(editor):
            yield label, statistics.median(max(editor.there_and_back(*edit)) for _ in range(3))
        line, column = editor.uses[0]
        offset = sum(len(above) + 1 for above in editor.lines[:line]) + column
        whole = [timed(editor.replace, version) for version in [f"{text[:offset]}Q{text[offset:]}", text] * 3]
        yield "keystroke, sending the whole text", statistics.median(whole)

        def send_only():
            editor.wire.change("untitled:unopened", 1, text)
            editor.wire.request("textDocument/hover", at("untitled:unopened", 0, 0))

        yield "  of which encoding, sending and decoding it", statistics.median(timed(send_only) for _ in range(5))


def in_a_log(text):
    """Medians. The host file has the same size, in many small tests."""
    with opened(text) as editor:
        uses = editor.uses
        yield "keystroke in the bare module", _keystroke(editor, uses)
    prefix = "I0302 09:15:01.100200    4242 my_pass.cc:51] "
    with opened("Starting the run now.\n" + "".join(f"{prefix}{line}\n" for line in text.split("\n"))) as editor:
        yield (
            "  in a log, with a prefix on each line",
            _keystroke(editor, [(n + 1, len(prefix) + at) for n, at in uses]),
        )
        yield "  in its prose", _keystroke(editor, [(0, 3)] * 10)
    test = f'TEST(A, B) {{\n  Run(R"({generated.model(0.003)})");\n}}\n'
    with opened(test * (len(text) // len(test)), "cpp") as editor:
        yield "  in a C++ file", _keystroke(editor, editor.uses)


def _keystroke(editor, places):
    return statistics.median(time for place in places for time in editor.there_and_back(*place, "", "Q"))


def _costly_edits(editor):
    top = min(editor.uses)[0]
    end = len(editor.lines[top])
    yield "new line near the top", (top, 0, "", "\n")
    yield "opening a string near the top", (top, end, "", ', metadata={op_name="')
    yield "opening a comment near the top", (top, 0, "", "/*")
    yield "deleting a }", (editor.find(r"^\}$")[0], 0, "}", "")
    pasted = "".join(f"  %pasted.{n} = f32[] constant({n})\n" for n in range(1000))
    yield "pasting 1,000 lines", (editor.find("^ENTRY")[0] + 1, 0, "", pasted)
    callee, callers = Counter(re.findall(r"(?:to_apply|calls)=(%?[\w.\-]+)", editor.text)).most_common(1)[0]
    yield f"renaming a computation with {callers} callers", (editor.find(f"^{re.escape(callee)} ")[0], 1, "", "Q")
    line, header = editor.find("^ENTRY ")
    yield "renaming the entry computation", (line, header.end() + 1, "", "Q")
    name, users = Counter(re.findall(r"[( ](%[\w.\-]+)(?=[,)])", "\n".join(editor.lines[line:]))).most_common(1)[0]
    line, shape = next((n, found) for n in range(line, len(editor.lines)) if (found := re.search(rf"{re.escape(name)} = \(*(\w+)", editor.lines[n])))  # fmt: skip
    yield f"changing a shape with {users} uses", (line, shape.start(1), shape[1], "s8")


def requests(text):
    """95th percentiles. A range is 60 lines."""
    with opened(text) as editor:
        wire, document = editor.wire, {"textDocument": {"uri": URI}}

        def ask(method, params):
            answer = wire.request(f"textDocument/{method}", params)
            assert "error" not in answer, answer

        more = {"references": {"context": {"includeDeclaration": True}}, "rename": {"newName": "renamed"}}
        for method in (
            "hover", "definition", "declaration", "references", "documentHighlight", "prepareRename", "rename",
            "completion", "signatureHelp", "prepareCallHierarchy",
        ):  # fmt: skip
            yield method, p95([timed(ask, method, at(URI, *use) | more.get(method, {})) for use in editor.uses])
        spots = [document | {"positions": [at(URI, *use)["position"]]} for use in editor.uses]
        yield "selectionRange", p95([timed(ask, "selectionRange", spot) for spot in spots])
        for method, height in (("inlayHint", 60), ("semanticTokens/range", 60), ("codeAction", 0)):
            ranges = [
                {"range": between((line, 0), (line + height, 0)), "context": {"diagnostics": []}}
                for line, _ in editor.uses
            ]
            yield method, p95([timed(ask, method, document | where) for where in ranges])

        whole = ("semanticTokens/full", "documentSymbol", "foldingRange", "documentLink")
        for method in whole:
            yield f"{method} (whole document)", timed(ask, method, document)
        times = []
        for line, column in editor.uses[:10]:
            for new, end in (("Q", column), ("", column + 1)):
                for method in whole:
                    wire.ask(f"textDocument/{method}", document)
                time.sleep(0.05)
                times.append(timed(editor.replace, new, (line, column), (line, end)))
        yield "keystroke while those four are under way", p95(times)
