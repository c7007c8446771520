"""Where HLO sits in a document."""
