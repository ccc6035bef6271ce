"""From config files to a checked plan. Imports nothing heavy: every job parses it."""
