# Snakemake lays this profile over any other, so resources, cores and the executor stay out of it.
rerun-incomplete: true  # after a kill, repeat the jobs that were running
keep-going: true  # one bad subject does not stop the others
scheduler: greedy
