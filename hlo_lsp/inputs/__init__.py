"""From what a user names, such as a path or a cursor, to the module that is meant."""
