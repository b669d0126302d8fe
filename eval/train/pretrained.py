"""ImageNet weights for the tracker's trunk, from the Hugging Face hub or its local cache."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from ...models.mobilenet import MobileNet
from ...stream import InputError
from ...stream.bundle.manifest import TrainingData

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
IMAGENET = TrainingData(terms=f"{REPOSITORY}: Apache 2.0 weights, trained on ImageNet-1k", videos=[])
PARTS_OF_BLOCK = ("dw_start", "pw_exp", "dw_mid", "pw_proj")
NORM_STATE = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")


def load_imagenet(trunk: MobileNet) -> None:
    try:
        theirs = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    except OSError as error:
        raise InputError(
            f"{REPOSITORY}: cannot be fetched ({type(error).__name__}); set tip_training.imagenet = false to do without"
        ) from None
    # Both networks are a row of convolutions with their norms; only the names differ.
    layers = [("conv_stem", "bn1")]
    for block in (f"blocks.{stage}.{index}" for stage in range(4) for index in range(6)):
        layers += [
            (f"{block}.conv", f"{block}.bn1"),
            *((f"{block}.{p}.conv", f"{block}.{p}.bn") for p in PARTS_OF_BLOCK),
        ]
    names = [
        name
        for convolution, norm in layers
        if f"{convolution}.weight" in theirs
        for name in (f"{convolution}.weight", *(f"{norm}.{state}" for state in NORM_STATE))
    ]
    trunk.load_state_dict({ours: theirs[name] for ours, name in zip(trunk.state_dict(), names, strict=True)})
