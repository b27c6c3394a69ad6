"""The topics, and messages to and from our own types."""
