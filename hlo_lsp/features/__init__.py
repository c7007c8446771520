"""Editor features, a file each, with plain values in and out."""
