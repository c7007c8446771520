"""What holds the memory while a module runs. `usage.memory_of` is the way in."""
