from _job import job

from functools import lru_cache

from bcirobust.evaluation.stress import region_scores
from bcirobust.frames import stacked
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.storage import load_record

load, frames = lru_cache(ImageryDecoder.load), []
for path, checkpoints in job.params.subjects:
    trials = load_record(path, RecordedImagery)
    decoders = [(labels, load(checkpoint).on("cpu")) for labels, checkpoint in checkpoints]
    scores = region_scores(decoders, trials.take(trials.is_test))
    frames.append(scores.assign(subject=trials.subject))
stacked(frames).to_parquet(job.output.scores)
