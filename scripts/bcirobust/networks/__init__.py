"""braindecode's networks, with faster forward passes of the same functions."""
