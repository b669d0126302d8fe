"""The figures of the supplement to Ahmidi et al. 2017."""

from .dataset import TASKS

# Micro accuracy, for loso and then louo, by task. A string is the mean of the beta fit, where the cell itself is lost.
_MICRO = {
    ("segmentation", "gmm-hmm"): (("79.46", 64.28, "74.53"), (65.21, 45.88, 64.49)),
    ("segmentation", "ksvd-shmm"): ((83.94, 70.69, 77.83), (70.81, 55.02, 67.89)),
    ("segmentation", "msm-crf"): ((81.99, 72.44, "79.19"), (67.84, 44.68, 63.28)),
    ("segmentation", "sc-crf"): ((None, None, None), (78.22, 69.16, 67.69)),
    ("classification", "lds"): (("84.77", "59.78", "81.67"), (73.64, 47.96, None)),
    ("classification", "gmm-hmm"): ((87.76, None, 82.48), (66.58, 48.64, None)),
    ("skill", "ksvd-shmm"): ((97.4, 96.2, 94.4), (59.0, 26.9, 58.3)),
    ("skill", "mfa-hmm"): ((92.3, 76.9, 86.1), (38.5, 46.2, 44.4)),
    ("skill", "discrete-hmm"): ((72.0, None, None), (None, None, None)),
}
# For loto. It names neither the task nor the scale of its errors.
REGRESSION = {"gmm-hmm": "similarity 82.68, AUC 0.97", "dcc": "similarity 85.79, AUC 0.98"}


def published_micro(task: str, problem: str, method: str, scheme: str) -> dict[str, object]:
    by_scheme = dict(zip(("loso", "louo"), _MICRO.get((problem, method), ()), strict=False))
    cell = by_scheme[scheme][TASKS.index(task)] if scheme in by_scheme else None
    return {"published": cell and float(cell), "published_is_approximate": isinstance(cell, str)}
