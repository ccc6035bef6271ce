from _job import device, job

from bcirobust.imagery.adaptation import predict_online
from bcirobust.imagery.protocols import load_trials, predictions, split
from bcirobust.networks.network import Network
from bcirobust.runtime import select_device

_, scored = split(
    load_trials(job.input.trials, job.wildcards.protocol, job.params.front_end),
    job.wildcards.protocol,
    job.wildcards.subject,
)
network = Network.load(job.input.checkpoint).to(select_device(device()))
probabilities = predict_online(network, scored, job.params.rate)
predictions(scored, probabilities).to_parquet(job.output.predictions)
