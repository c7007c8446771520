"""Where in the user's program an instruction comes from: its line of Python, its scope and its phase."""
