"""The estimation step of Sugano's thesis (2.4): a particle filter on ten feature templates."""
