"""Where the work goes: FLOPs, bytes accessed and collectives."""
