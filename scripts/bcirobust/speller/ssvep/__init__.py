"""The SSVEP speller: its trials, front end and victims."""
