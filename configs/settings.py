"""Every setting, with its type and range. The values live in the presets."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from .jigsaws import JigsawsSettings
from .section import Grid, Section, omitted_by_default

Share = Annotated[float, Field(ge=0, le=1)]
# The networks halve the picture five times.
PictureSide = Annotated[int, Field(gt=0, le=2048, multiple_of=32)]
Variance = Annotated[float, Field(ge=0.1, le=32)]


class MeasureSettings(Section):
    limbus_mm: Annotated[float, Field(ge=5, le=20)]
    cutoff_hz: Annotated[float, Field(ge=0.5, le=12)]
    min_tracked_fraction: Share
    max_lost_fraction: Share


def _within_picture(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    left, top, right, bottom = box
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError("expected [left, top, right, bottom], as shares of the picture from 0 to 1")
    return box


Box = Annotated[tuple[float, float, float, float], AfterValidator(_within_picture)]


def _pixel_aspect(value: object) -> float:
    """From a number, or from text such as "4:3"."""
    width, is_ratio, height = str(value).replace("/", ":").partition(":")
    with suppress(ValueError, ZeroDivisionError):
        aspect = float(width) / float(height if is_ratio else 1)
        if 1 / 4 <= aspect <= 4:
            return aspect
    raise ValueError('expected a pixel\'s width over its height, from 0.25 to 4, such as 1.333 or "4:3"')


PixelAspect = Annotated[float, BeforeValidator(_pixel_aspect)]
Stereo = Literal["side-by-side", "half-side-by-side", "top-bottom", "half-top-bottom", "none"]


class PictureSettings(Section):
    """`crop` and `masks` are placed on the whole upright picture, after the others have been applied.

    Where the others are None, the source's own word holds.
    """

    crop: Box = (0, 0, 1, 1)
    masks: Annotated[tuple[Box, ...], Field(max_length=32)] = ()
    pixel_aspect: PixelAspect | None = omitted_by_default(None)
    stereo: Stereo | None = omitted_by_default(None)
    video_track: PositiveInt | None = omitted_by_default(None)

    def whole(self) -> Self:
        """The picture on which the crop and the masks are placed."""
        return self.model_copy(update={"crop": WHOLE_PICTURE.crop, "masks": ()})


WHOLE_PICTURE = PictureSettings()


class CaptureSettings(Section):
    source: str | None = None
    size_wh: tuple[PositiveInt, PositiveInt] | None = None
    rate_hz: PositiveFloat | None = None
    codec: Annotated[str, Field(pattern=r"^\w+$")] | None = None
    tls_certificate: Path | None = None


class KeySettings(Section):
    """Names as a browser gives them, in any letter case."""

    mark: tuple[str, ...]
    hand_over: tuple[str, ...]
    next_case: tuple[str, ...]
    hide_score: tuple[str, ...]

    @model_validator(mode="after")
    def _one_job_for_each_key(self) -> Self:
        keys = [key.lower() for _, keys in self for key in keys]
        if len(set(keys)) < len(keys):
            raise ValueError("a key is listed twice")
        return self


class TrackerSettings(Section):
    size_wh: tuple[PictureSide, PictureSide]
    stem_widths: tuple[PositiveInt, PositiveInt]
    bottlenecks: NonNegativeInt
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    modules: tuple[PositiveInt, PositiveInt, PositiveInt]
    blocks: PositiveInt
    tip_threshold: Share
    # These defaults describe a bundle of format 1, which has none of the keys.
    trunk: Literal["none", "mobilenet"] = "none"
    eye_crop: Annotated[int, Field(ge=0, le=1024, multiple_of=32)] = 0
    eye_certainty: PositiveFloat = 3.0
    needs_shaft: bool = True
    keypoints: tuple[str, ...] = ()  # set by `train tips --keypoints`

    @property
    def picture_wh(self) -> tuple[int, int]:
        """What a frame is letterboxed to. A crop around the eye needs more detail than the whole frame's pass."""
        zoom = 2 if self.eye_crop else 1
        return zoom * self.size_wh[0], zoom * self.size_wh[1]


class TipTrainingSettings(Section):
    steps: PositiveInt
    clutter_steps: PositiveInt
    batch: PositiveInt
    crop: PictureSide
    learning_rate: PositiveFloat
    positive_weight: PositiveFloat
    muon: bool
    phantom_cases: PositiveInt
    imagenet: bool = False  # as in a run that has no such key


class AdaptingSettings(Section):
    steps: PositiveInt
    learning_rate: PositiveFloat
    phantom_cases: PositiveInt


class KeypointTrainingSettings(Section):
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    positive_weight: PositiveFloat
    threshold: Share


class AttentionSettings(Section):
    bottleneck: bool
    widths: tuple[PositiveInt, ...]
    depths: tuple[PositiveInt, ...]
    feature_width: NonNegativeInt
    attention: bool
    attention_width: PositiveInt
    lstm_width: PositiveInt
    context_change: bool
    rate_hz: PositiveFloat
    window: Annotated[int, Field(ge=2)]
    hop: PositiveInt
    # With any, the encoder is frozen, and the head sees how its maps have changed over so many steps.
    change_lags: tuple[PositiveInt, ...] = ()

    @model_validator(mode="after")
    def _one_depth_for_each_width(self) -> Self:
        if not 0 < len(self.widths) == len(self.depths) <= 4:
            raise ValueError("widths and depths must list the same one to four stages")
        if self.change_lags and not (self.feature_width and max(self.change_lags) < self.window):
            raise ValueError("change_lags needs a feature_width above 0, and a window longer than each lag")
        return self


class TcnSettings(Section):
    widths: tuple[PositiveInt, ...]
    kernel: PositiveInt
    rate_hz: PositiveFloat


class SkillTrainingSettings(Section):
    encoder_cases: PositiveInt
    encoder_steps: PositiveInt
    lstm_cases: PositiveInt
    lstm_steps: PositiveInt
    head_cases: Annotated[int, Field(ge=10)]
    head_steps: PositiveInt
    tcn_cases: Annotated[int, Field(ge=10)]
    tcn_steps: PositiveInt


class StudySettings(Section):
    folds: Annotated[int, Field(ge=2, le=20)]
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    bootstraps: Annotated[int, Field(ge=100, le=100_000)]
    choose_by: Literal["loss", "accuracy"]
    max_likeness: Share
    pretrained: str
    appearance: Literal["validated", "always", "never"]
    tip_weight: PositiveFloat


class Recipe(Section):
    epochs: PositiveInt
    epoch_steps: NonNegativeInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    schedule: Literal["cycle", "plateau", "constant"]


class TcnRecipe(Recipe):
    crop_s: NonNegativeFloat
    turn: bool


class PointSettings(Section):
    short_side: Annotated[int, Field(ge=48, le=1080)]
    rate_hz: Annotated[float, Field(ge=5, le=120)]
    spatial_variance: Variance
    temporal_variance: Variance
    response_variance: Variance
    k: Annotated[float, Field(gt=0, lt=1 / 27)]
    min_strength: Annotated[float, Field(gt=0, le=255)]
    window_s: Annotated[float, Field(ge=1, le=60)]
    top: Annotated[int, Field(ge=1, le=20_000)]


class BaselineSettings(Section):
    """The limits on words, n and bins keep an n-gram within 64 bits."""

    c: Grid[PositiveFloat]
    words: Grid[Annotated[int, Field(ge=2, le=250)]]
    distances: Grid[Literal["euclidean", "mahalanobis"]]
    encodings: Grid[Literal["interspersed", "cumulative", "pyramid"]]
    n: Grid[Annotated[int, Field(ge=1, le=5)]]
    time_bins: Annotated[int, Field(ge=1, le=20)]
    frequencies: Annotated[int, Field(ge=1, le=500)]
    frequencies_kept: PositiveInt
    windows: Grid[Annotated[int, Field(ge=1, le=64)]]
    variances: Grid[PositiveFloat]
    grey_levels: Grid[Annotated[int, Field(ge=2, le=256)]]
    textures_kept: PositiveInt
    m: Grid[Annotated[int, Field(ge=1, le=3)]]
    radii: Grid[PositiveFloat]


class Settings(Section):
    measures: MeasureSettings
    # A training run stores its settings. These are no part of it, and a source can hold a password.
    picture: PictureSettings = Field(default=WHOLE_PICTURE, exclude=True)
    capture: CaptureSettings = Field(default=CaptureSettings(), exclude=True)
    keys: KeySettings = Field(default=KeySettings(mark=(), hand_over=(), next_case=(), hide_score=()), exclude=True)
    tracker: TrackerSettings
    tip_training: TipTrainingSettings
    adapting: AdaptingSettings
    keypoint_training: KeypointTrainingSettings
    attention: AttentionSettings
    tcn: TcnSettings
    skill_training: SkillTrainingSettings
    study: StudySettings
    study_attention: AttentionSettings
    attention_training: Recipe
    tcn_training: TcnRecipe
    interest_points: PointSettings
    baselines: BaselineSettings
    jigsaws: JigsawsSettings


STUDY_SECTIONS = {"study", "study_attention", "attention_training", "tcn_training", "interest_points", "baselines"}
