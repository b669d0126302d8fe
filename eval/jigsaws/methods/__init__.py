"""The supplement's methods, by problem and name."""

from .bof import BagOfFeatures
from .gmm_hmm import GmmHmm, GmmHmmClassifier
from .lds import Lds
from .model import Model
from .rating import CurveRating, HmmRating
from .semantic_chain import SemanticSkipChain
from .semi_markov import SemiMarkov
from .skill import DiscreteSkill, FactorSkill, SparseSkill
from .skip_chain import SkipChain
from .sparse_hmm import SparseHmm

METHODS: dict[str, dict[str, type[Model]]] = {
    "segmentation": {
        "gmm-hmm": GmmHmm,
        "ksvd-shmm": SparseHmm,
        "msm-crf": SemiMarkov,
        "sc-crf": SkipChain,
        "semantic-crf": SemanticSkipChain,
    },
    "classification": {"gmm-hmm": GmmHmmClassifier, "lds": Lds, "bof": BagOfFeatures},
    "skill": {"ksvd-shmm": SparseSkill, "mfa-hmm": FactorSkill, "discrete-hmm": DiscreteSkill},
    "regression": {"gmm-hmm": HmmRating, "dcc": CurveRating},
}
