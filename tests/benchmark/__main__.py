"""Times the server and the command line. See docs/performance.md.

python -m tests.benchmark [FILE.hlo]... [--megabytes N] [--only NAME]...
"""

import argparse
from pathlib import Path

from tests import generated
from tests.benchmark import editing, extremes, living

OF_A_MODULE = {"edits": editing.edits, "requests": editing.requests, "open": living.opening, "memory": living.memory}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="valid modules; without any, one is generated")
    parser.add_argument("--megabytes", type=float, default=4, help="the size of the generated module")
    parser.add_argument("--only", action="append", choices=[*OF_A_MODULE, "extremes"])
    options = parser.parse_args()
    modules = {path.name: path.read_text("utf-8") for path in options.files}
    for name, text in (modules or {"generated": generated.model(options.megabytes)}).items():
        for topic, measure in OF_A_MODULE.items():
            if topic in (options.only or OF_A_MODULE):
                show(f"{topic}: {name}, {len(text) / 1e6:.1f} MB", measure(text))
    if "extremes" in (options.only or ["extremes"]):
        show("extremes", extremes.measure())


def show(title, rows):
    print(title)
    for label, figure in rows:
        print(f"  {label:<52}{f'{figure * 1000:.1f} ms' if isinstance(figure, float) else figure}", flush=True)


main()
