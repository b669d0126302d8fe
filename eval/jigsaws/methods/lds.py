"""Each segment as a linear dynamical system, classified by its distances to the others."""

from functools import partial
from itertools import product

import numpy as np
from joblib import delayed

from ....configs import JigsawsSettings
from ...parallel import in_parallel
from ..sequences import dynamics
from ..splits import Clip
from .kernels import KernelMachine
from .model import Choice, Sources

# A determinant can be 0.
FARTHEST = 1e3


class Lds(KernelMachine):
    deciding = "lds_units", "rho", "gamma", "svm_c"

    @classmethod
    def prepare(cls, clips: list[Clip], sources: Sources) -> object:
        settings = sources.settings.jigsaws
        rhos = settings.rho if settings.lds_distance == "binet-cauchy" else (1.0,)
        keys = list(product(settings.lds_units, rhos))
        jobs = (delayed(_distances)([_in_units(clip, units) for clip in clips], rho, settings) for units, rho in keys)
        tables = sources.progress.track(in_parallel(jobs), len(keys), description="distances")
        return {clip.key: at for at, clip in enumerate(clips)}, dict(zip(keys, tables, strict=True))

    @classmethod
    def lists(cls, settings: JigsawsSettings) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (), tuple(key for key in cls.deciding if key != "rho" or settings.lds_distance == "binet-cauchy")

    def evidence(self, clips: list[Clip]) -> dict[tuple[str, float], np.ndarray]:
        numbers, tables = self.context.prepared
        rows = [numbers[clip.key] for clip in self.clips + clips]
        return {key: table[np.ix_(rows, rows[: len(self.clips)])] for key, table in tables.items()}

    def _kernel(self, evidence: dict[tuple[str, float], np.ndarray], choice: Choice) -> np.ndarray:
        return self.radial(evidence[choice["lds_units"], choice.get("rho", 1.0)], choice["gamma"])


def _in_units(clip: Clip, units: str) -> np.ndarray:
    """From its own trial alone, so that one table of distances serves every fold."""
    frames, whole = clip.kinematics.astype(float), clip.trial.kinematics
    assert whole is not None
    return frames if units == "raw" else (frames - whole.mean(0)) / np.maximum(whole.std(0), 1e-7)


def _distances(segments: list[np.ndarray], rho: float, settings: JigsawsSettings) -> np.ndarray:
    systems = dynamics.stacked([dynamics.identify(one, settings.lds_order) for one in segments])
    if settings.lds_distance == "align":
        distance = partial(dynamics.align, weights=settings.align_weights)
    else:
        # Binet and Cauchy's distance is 2 to many digits for any two segments. Its kernel's logarithm keeps the order.
        distance = dynamics.frobenius if settings.lds_distance == "frobenius" else dynamics.martin
        systems = dynamics.orthonormal(systems, rho)
    table = np.zeros((len(segments), len(segments)))
    for at in range(1, len(segments)):
        one, others = (dynamics.System(*(part[rows] for part in systems)) for rows in (at, slice(at)))
        table[at, :at] = distance(one, others)
    return np.minimum(table + table.T, FARTHEST)
