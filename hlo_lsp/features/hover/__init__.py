"""What hover says."""
