"""Tables, figures and the report. They read what the jobs left, and never fit or evaluate."""
