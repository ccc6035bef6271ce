"""The decoders under attack, defences included."""
