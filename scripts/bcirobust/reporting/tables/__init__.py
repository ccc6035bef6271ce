"""The tables that users read, from what the jobs left."""
