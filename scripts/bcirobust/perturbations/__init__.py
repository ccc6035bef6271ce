"""What is added to a signal: templates, and the ways to craft them from training trials."""
