from _job import device, job

from bcirobust.evaluation.imagery_curves import attacked_trials
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.protocols import own_training_part
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.settings import ImagerySettings
from bcirobust.storage import load_record

protocol, settings = job.wildcards.protocol, ImagerySettings.only(job.params.settings)
people = (load_record(path, RecordedImagery) for path in job.input.training)
training = [own_training_part(own, protocol) for own in people]
own = load_record(job.input.trials, RecordedImagery)
scored = own if protocol == "loso" else own.take(own.is_test)
decoder = ImageryDecoder.load(job.input.checkpoint).on(device())
attacked_trials(decoder, training, scored, settings).to_parquet(job.output.trials)
