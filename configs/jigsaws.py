"""The settings of the JIGSAWS benchmark."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from .section import Grid, Section

Few = Annotated[int, Field(ge=1, le=10)]
Variables = Annotated[int, Field(ge=1, le=76)]
Many = Annotated[int, Field(ge=1, le=2000)]


class JigsawsSettings(Section):
    centre: Grid[Literal["training", "trial"]]
    states: Few
    components: Few
    context: Annotated[int, Field(ge=0, le=5)]
    lda_dimensions: Many
    em_rounds: Many
    shrinkage: Grid[Annotated[float, Field(ge=1e-6, le=1)]]
    evidence_weight: Grid[PositiveFloat]
    sparsity: Variables
    atoms: Many
    ksvd_rounds: Many
    noise_variance: Grid[PositiveFloat]
    laplace: Grid[NonNegativeFloat]
    block: Many
    longest_blocks: Annotated[int, Field(ge=1, le=300)]
    skip: Many
    regularisation: Grid[PositiveFloat]
    lds_order: Variables
    lds_distance: Literal["binet-cauchy", "martin", "frobenius", "align"]
    lds_units: Grid[Literal["trial", "raw"]]
    rho: Grid[Annotated[float, Field(gt=0, lt=1)]]
    align_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
    gamma: Grid[PositiveFloat]
    svm_c: Grid[PositiveFloat]
    bof_words: Many
    bof_kernel: Grid[Literal["rbf", "chi-squared", "intersection"]]
    factors: Variables
    analysers: Few
    noise_floor: Grid[PositiveFloat]
    symbols: Grid[Many]
    curve_step: Grid[Many]
    motif: Grid[Annotated[int, Field(ge=1, le=6)]]
