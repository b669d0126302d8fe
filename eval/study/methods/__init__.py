"""The ways to tell skill from a video, each an estimator."""

from .attention import Attention, NoAttention, TipAttention
from .classical import AugmentedBow, Bow, Entropy, MotionTextures, Spectra
from .keypoints import Keypoints
from .method import Method
from .yardsticks import Duration, Motion

METHODS: dict[str, type[Method]] = {
    "attention": Attention,
    "tip-attention": TipAttention,
    "no-attention": NoAttention,
    "keypoints": Keypoints,
    "bow": Bow,
    "aug-bow": AugmentedBow,
    "dft-dct": Spectra,
    "smt": MotionTextures,
    "entropy": Entropy,
    "motion": Motion,
    "duration": Duration,
}
YARDSTICKS = "motion", "duration"
# It fits nothing of its own: its prediction is the mean of its members'.
COMBINED, MEMBERS = "combined", ("attention", "keypoints", "motion")
NAMES = COMBINED, *METHODS
