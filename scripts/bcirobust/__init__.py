"""How far an EEG decoder can be trusted. The library behind the workflow."""

__version__ = "0.1.0"
