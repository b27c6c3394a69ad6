"""Evidence of where someone looked."""
