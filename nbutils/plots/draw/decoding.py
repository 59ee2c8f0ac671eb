"""Choosing tokens: the loop, the beam, the cache and copying."""
