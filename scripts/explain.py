from _job import job

from bcirobust.imagery.explain import correlation_maps, first_filters, probes
from bcirobust.imagery.protocols import load_trials
from bcirobust.networks.network import Network
from bcirobust.runtime import select_device

everyone = load_trials(job.input.trials, job.wildcards.protocol, job.params.front_end)
everyone = everyone.take(everyone.is_test)
own = everyone.take(everyone.subjects == job.wildcards.subject)
network = Network.load(job.input.checkpoint).to(select_device("cpu"))
correlation_maps(network.predict, own, int(job.wildcards.seed)).to_parquet(job.output.maps)
first_filters(network, own).to_parquet(job.output.filters)
probes(network, own, everyone).to_parquet(job.output.probes)
