"""Starts the bundled hlo-lsp, whose packages lie in `libs` beside this file."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("libs")))

if __name__ == "__main__":
    from hlo_lsp.cli.main import main

    sys.exit(main())
