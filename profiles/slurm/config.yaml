# snakemake paper --profile profiles/slurm
# Copy this folder to name your account and partition; docs/cluster.md shows how.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
retries: 2  # each with more memory and time
max-jobs-per-timespan: 10/1s
default-resources:
  mem_mb: 2000
  runtime: 10
