# As profiles/slurm, with a GPU for each job that trains or crafts.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
retries: 2  # each with more memory and time
max-jobs-per-timespan: 10/1s
default-resources:
  mem_mb: 2000
  runtime: 10
set-resources:
  train: {gpu: 1}
  train_stack: {gpu: 1}
  adapt: {gpu: 1}
  calibrate: {gpu: 1}
  controls: {gpu: 1}
  curve: {gpu: 1}
  curve_imagery: {gpu: 1}
  transfer: {gpu: 1}
