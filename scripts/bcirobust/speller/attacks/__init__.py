"""Ways to craft templates from training trials."""
