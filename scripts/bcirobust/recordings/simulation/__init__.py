"""Seeded, plausible EEG for all three paradigms."""
