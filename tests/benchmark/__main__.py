"""Times the server and the command line, on Linux. See docs/performance.md."""

import argparse
from pathlib import Path

from tests.benchmark import analysing, bars, checking, editing, explaining, extremes, living, profiling
from tests.support import generated

OF_A_MODULE = {
    "open": living.opening,
    "edits": editing.edits,
    "requests": editing.requests,
    "memory": living.memory,
    "check": checking.one_file,
    "log": editing.in_a_log,
    "analyses": analysing.in_process,
    "explain": explaining.beside_check,
    "lenses": analysing.with_lenses,
}
OTHERS = ["small", "extremes", "profiles", "choice"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="valid modules or dump folders; else a module is generated")
    parser.add_argument("--megabytes", type=float, default=4, help="the size of the generated module")
    parser.add_argument("--only", action="append", choices=[*OF_A_MODULE, *OTHERS, "bars"])
    parser.add_argument("--xla", action="store_true", help="time XLA too; see tests/differential for what that needs")
    options = parser.parse_args()
    measures = {topic: OF_A_MODULE[topic] for topic in options.only or OF_A_MODULE if topic in OF_A_MODULE}
    for path in options.paths or [None]:
        if path and path.is_dir():
            show(f"folder: {path}", checking.folder(path, options.xla))
            continue
        text = path.read_text("utf-8") if path else generated.model(options.megabytes)
        for topic, measure in (measures | ({"xla": checking.xla} if options.xla else {})).items():
            show(f"{topic}: {path.name if path else 'generated'}, {len(text) / 1e6:.1f} MB", measure(text))
    others = options.only or ([] if options.paths else OTHERS)
    if "bars" in others:
        modules = [(path.name, path.read_text("utf-8")) for path in options.paths if path.is_file()]
        show("the bars", bars.measure(modules or [("generated", generated.model(options.megabytes))]))
    if "small" in others:
        show("small modules", [*checking.start_up(), *living.many_opens()])
    if "extremes" in others:
        show("extremes", [*extremes.measure(), *analysing.lookalikes()])
    if "profiles" in others:
        show("profiles", profiling.growth())
    if "choice" in others:
        show("the choice of a module", explaining.in_a_folder())


def show(title, rows):
    print(title)
    for label, figure in rows:
        print(f"  {label:<52}{f'{figure * 1000:.1f} ms' if isinstance(figure, float) else figure}", flush=True)


main()
