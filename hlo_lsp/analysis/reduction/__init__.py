"""Shrinks a module while it fails a test, of which it knows only the verdict. `reducer.reduce` is the way in."""
