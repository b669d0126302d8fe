"""Writes each network as an ONNX graph with one input, named `input`."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from ..models.attention import TemporalHead
from ..models.skill import EXPERT
from ..models.tcn import Tcn
from ..stream.bundle.folder import ENCODER_GRAPH, HEAD_GRAPH, TCN_GRAPH, TRACKER_GRAPH

OPSET = 20
OUTPUTS = {
    TRACKER_GRAPH: ["peaks", "region_logits"],
    ENCODER_GRAPH: ["features", "novelty"],
    HEAD_GRAPH: ["expert", "spatial", "temporal"],
    TCN_GRAPH: ["expert"],
}


class HeadGraph(nn.Module):
    def __init__(self, head: TemporalHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        attended = self.head(window)
        return attended.logits.softmax(1)[:, EXPERT], attended.spatial, attended.temporal


class TcnGraph(nn.Module):
    def __init__(self, tcn: Tcn) -> None:
        super().__init__()
        self.tcn = tcn

    def forward(self, velocities: Tensor) -> Tensor:
        return self.tcn(velocities).softmax(1)[:, EXPERT]


def write_graph(network: nn.Module, example: Tensor, path: Path, free_axes: tuple[int, ...] = ()) -> None:
    """The input may have any length along `free_axes`."""
    # The exporter warns of operators that these networks lack, and of its own deprecations.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=["input"],
            output_names=OUTPUTS[path.name],
            dynamic_shapes=(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC),) if free_axes else None,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    # The exporter notes each node's source file, and a bundle must not carry this machine's paths.
    program.model.graph.metadata_props.clear()
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(path, external_data=False)
