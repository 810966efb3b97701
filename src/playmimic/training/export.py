"""A trained network as ONNX."""

import copy
import io
import warnings
from collections.abc import Sequence

import torch

from playmimic.agents.bots.network import PolicyOutput, input_names
from playmimic.core.arrays import Array
from playmimic.training.networks.policy import PolicyNetwork


def to_onnx(network: PolicyNetwork, samples: Sequence[Array]) -> bytes:
    """The network for one observation at a time. `samples` holds frames of each picture channel."""
    network = copy.deepcopy(network).cpu().eval()
    inputs = (
        torch.zeros(1, network.numbers),
        torch.full((1, *network.noise_shape), 0.5),
        *(torch.from_numpy(sample[:1]) for sample in samples),
    )
    file = io.BytesIO()
    # Tracing takes a fifth of the newer exporter's time, which counts against --minutes. It warns
    # of each size that it fixes, and all are meant to be fixed.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            inputs,
            file,  # type: ignore[arg-type]
            input_names=input_names(len(samples)),
            output_names=list(PolicyOutput._fields),
            dynamo=False,
            opset_version=17,
        )
    return file.getvalue()
