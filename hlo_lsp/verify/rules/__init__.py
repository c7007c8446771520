"""The rules that hold for every target, a file for each topic."""
