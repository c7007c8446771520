"""What XLA itself is asked to do, in a child process: to convert StableHLO and protos, and to compile HLO text."""
