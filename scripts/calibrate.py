from _job import device, job

from bcirobust.decoders.design import Design
from bcirobust.imagery.calibration import calibration_curve
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.protocols import load_trials, training_part
from bcirobust.imagery.training import Training
from bcirobust.runtime import select_device
from bcirobust.settings import Recipe

design, recipe = Design.from_plain(job.params.design), Recipe.only(job.params.recipe)
everyone = load_trials(job.input.trials, job.wildcards.protocol, design, recipe)
pretrained, *own = (
    ImageryDecoder.load(path).on(device()) for path in (job.input.checkpoint, *job.input.within)
)
alike = [decoder.classifier for decoder in own if decoder.front_end == pretrained.front_end]
curve = calibration_curve(
    pretrained.classifier,
    everyone.take(everyone.subjects == job.wildcards.subject),
    training_part(everyone, job.wildcards.protocol, job.params.subjects),
    Training(design, recipe, is_across=False, device=select_device(device())),
    job.params.counts,
    int(job.wildcards.seed),
    *alike,
)
curve.to_parquet(job.output.calibration)
