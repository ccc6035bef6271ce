"""Figures. They read tables and saved arrays, and never fit or evaluate."""
