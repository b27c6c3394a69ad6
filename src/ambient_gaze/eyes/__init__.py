"""Eye crops and what can be read from them."""
