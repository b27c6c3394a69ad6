"""The base of every node, and running several in one process."""
