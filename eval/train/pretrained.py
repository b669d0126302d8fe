"""ImageNet weights in timm's layout, from the Hugging Face hub, its local cache or a folder."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

from huggingface_hub import constants, hf_hub_download
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ...models.encoder import Encoder
from ...models.mobilenet import MobileNet
from ...stream import InputError
from ...stream.bundle.manifest import TrainingData

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
IMAGENET = TrainingData(terms=f"{REPOSITORY}: Apache 2.0 weights, trained on ImageNet-1k", videos=[])
WEIGHTS = "model.safetensors"
LONGEST_WAIT_S = 24 * 3600
PARTS_OF_BLOCK = ("dw_start", "pw_exp", "dw_mid", "pw_proj")
PARTS_OF_RESIDUAL = ("conv1", "bn1"), ("conv2", "bn2"), ("conv3", "bn3"), ("downsample.0", "downsample.1")
NORM_STATE = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")


def fetch(source: str, otherwise: str) -> Path:
    """`otherwise` tells how to do without."""
    if (Path(source) / WEIGHTS).is_file():
        return Path(source).resolve() / WEIGHTS
    # HF_HUB_ETAG_TIMEOUT may be a huge number that means "never", which overflows the client's wait for a socket.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_S)
    try:
        return Path(hf_hub_download(source, WEIGHTS))
    except (OSError, HFValidationError) as error:
        raise InputError(f"{source}: cannot be fetched ({type(error).__name__}); {otherwise}") from None


def load_imagenet(trunk: MobileNet) -> None:
    layers = [("conv_stem", "bn1")]
    for block in (f"blocks.{stage}.{index}" for stage in range(4) for index in range(6)):
        layers += [
            (f"{block}.conv", f"{block}.bn1"),
            *((f"{block}.{p}.conv", f"{block}.{p}.bn") for p in PARTS_OF_BLOCK),
        ]
    _load(trunk, fetch(REPOSITORY, "set tip_training.imagenet = false to do without"), layers)


def load_resnet(encoder: Encoder, weights: Path) -> None:
    """The encoder may end before the ResNet's last stage."""
    layers = [("conv1", "bn1")]
    for stage, index, parts in product(range(1, len(encoder.levels)), range(36), PARTS_OF_RESIDUAL):
        layers.append((f"layer{stage}.{index}.{parts[0]}", f"layer{stage}.{index}.{parts[1]}"))
    try:
        _load(encoder.levels, weights, layers)
    except ValueError, KeyError, RuntimeError, SafetensorError:
        raise InputError("study.pretrained: not the weights of the ResNet that [study_attention] describes") from None


def _load(network: nn.Module, weights: Path, layers: Iterable[tuple[str, str]]) -> None:
    """Both networks are a row of convolutions with their norms; only the names differ."""
    theirs = load_file(weights)
    names = [
        name
        for convolution, norm in layers
        if f"{convolution}.weight" in theirs
        for name in (f"{convolution}.weight", *(f"{norm}.{state}" for state in NORM_STATE))
    ]
    network.load_state_dict({ours: theirs[name] for ours, name in zip(network.state_dict(), names, strict=True)})
