from _job import device, job, settings

from bcirobust.evaluation.curves import curves
from bcirobust.speller.decoder import SpellerDecoder

decoder = SpellerDecoder.load(job.input.decoder)
crafting, test = (decoder.facing_file(path, device()) for path in (job.input.train, job.input.test))
table, trials = curves(crafting, test, settings())
table.to_parquet(job.output.curves)
trials.to_parquet(job.output.trials)
