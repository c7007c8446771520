"""Answers as text and as JSON, for the command line, the server and the Python API."""
