"""A document with its settings, live modules and diagnostics: what the server and the command line share."""
