from _job import job

from pkgutil import resolve_name

from bcirobust.imagery.protocols import load_trials, predictions, split

training, scored = split(
    load_trials(job.input.trials, job.wildcards.protocol, job.params.front_end),
    job.wildcards.protocol,
    job.wildcards.subject,
)
probabilities = resolve_name(job.params.decoder)(training, scored)
predictions(scored, probabilities).to_parquet(job.output.predictions)
