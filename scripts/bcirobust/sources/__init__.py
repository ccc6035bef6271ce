"""Readers of recordings. Each ends in a list of `Run`."""
