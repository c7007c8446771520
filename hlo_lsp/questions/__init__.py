"""The questions that users ask. Each is one function from a `Subject` to a report, and serves all three shells."""
