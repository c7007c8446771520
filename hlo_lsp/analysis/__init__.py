"""Questions about modules: sources, sizes, memory, cost, matching, extraction and neighbourhoods."""
