"""Incremental learning on local appearance manifolds (Sugano 2010, chapter 3)."""
