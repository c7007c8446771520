"""One instruction as a small module, for a bug report. `extract.extract` is the way in."""
