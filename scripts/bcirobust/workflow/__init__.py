"""From config files to jobs and their paths. Imports nothing heavy: every job parses it."""
