"""The answers. Each report has its dataclass, the function that fills it in and its text in one place."""
