"""What a user is told when a question cannot be answered."""


class NoAnswer(Exception):
    """A question cannot be answered. The message names the cause, and is shown as it is."""
