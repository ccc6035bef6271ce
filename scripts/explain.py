from _job import job

from bcirobust.decoders.design import Design
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.explain import correlation_maps, first_filters, probes
from bcirobust.imagery.protocols import load_trials
from bcirobust.settings import Recipe

design, recipe = Design.from_plain(job.params.design), Recipe.only(job.params.recipe)
everyone = load_trials(job.input.trials, job.wildcards.protocol, design, recipe)
everyone = everyone.take(everyone.is_test)
own = everyone.take(everyone.subjects == job.wildcards.subject)
classifier = ImageryDecoder.load(job.input.checkpoint).on("cpu").classifier
correlation_maps(classifier.logits, own, int(job.wildcards.seed)).to_parquet(job.output.maps)
first_filters(classifier, own).to_parquet(job.output.filters)
probes(classifier, own, everyone).to_parquet(job.output.probes)
