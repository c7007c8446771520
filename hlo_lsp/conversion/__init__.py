"""StableHLO and protos as HLO text. XLA converts them, in a child process."""
