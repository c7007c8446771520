"""Lines, edits and positions, and where HLO sits inside other text."""
