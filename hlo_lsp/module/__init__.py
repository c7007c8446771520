"""The live module: computations, instructions, names and uses, kept current through edits."""
