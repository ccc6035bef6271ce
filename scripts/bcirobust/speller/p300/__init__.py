"""The P300 speller: its keyboard, trials, front end and victims."""
