"""Several networks of one blueprint as one model, for a device that one of them cannot fill."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state

from bcirobust.networks.network import Network


class Stack(nn.Module):
    """(networks, batch, channels, time) to (networks, batch, classes). They share nothing."""

    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        self._networks = networks
        parameters, buffers = stack_module_state([network.train() for network in networks])
        self.weights = nn.ParameterList(parameters.values())
        self._state = dict(zip(parameters, self.weights, strict=True)) | buffers

    def forward(self, signals: Tensor) -> Tensor:
        def one(state: dict[str, Tensor], batch: Tensor) -> Tensor:
            return functional_call(self._networks[0], state, batch)

        return torch.vmap(one, randomness="different")(self._state, signals)

    def unstack(self) -> None:
        """Give each network its trained weights."""
        for index, network in enumerate(self._networks):
            network.load_state_dict({name: value[index] for name, value in self._state.items()})
