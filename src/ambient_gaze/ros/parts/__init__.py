"""What several nodes are built from."""
