"""What XLA says when it fails or warns, and what follows from it."""
