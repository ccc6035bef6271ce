from _job import device, job

import pandas as pd

from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.protocols import scored_part
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.storage import load_record

frames = []
for seed, checkpoint, path in job.params.folds:
    decoder = ImageryDecoder.load(checkpoint).on(device())
    trials = scored_part(load_record(path, RecordedImagery), job.wildcards.protocol)
    if decoder.can_adapt or not job.params.adapt_rate:  # an estimator has no rows under `adapted`
        frame = decoder.adapting(job.params.adapt_rate).predictions(trials)
        frames.append(frame.assign(seed=seed)[["seed", *frame]])
pd.concat(frames or [pd.DataFrame()], ignore_index=True).to_parquet(job.output.predictions)
