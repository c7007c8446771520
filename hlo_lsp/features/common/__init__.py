"""What several features build on."""
