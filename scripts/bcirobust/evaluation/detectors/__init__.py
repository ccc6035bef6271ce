"""Alarms for attacked signal, with thresholds from clean training trials alone."""
