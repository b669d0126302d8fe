"""How well a tracker does on labelled frames that it has not learnt from."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import torch
from pydantic import JsonValue

from ...configs import TrackerSettings
from ...models.tracker import Tracker
from ...stream import Frame
from ...stream.engine.letterbox import letterbox
from ...stream.engine.perception import TipFinder
from ..datasets.still import Still

# In limbus diameters: about 0.6 mm.
TOLERANCE = 0.05


def finder_of(tracker: Tracker, settings: TrackerSettings) -> TipFinder:
    """The engine's own rules, on a network that has not been exported yet."""

    @torch.no_grad()
    def network(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        peaks, maps = tracker.eval()(torch.from_numpy(picture[None]).to(next(tracker.parameters()).device))
        return peaks[0].cpu().numpy(), maps[0].cpu().numpy()

    return TipFinder(network, settings)


def matched_errors(tips: np.ndarray, detections: np.ndarray, radius: float) -> list[float]:
    """Pair tips with detections one to one, nearest first."""
    distances, errors = np.abs(tips[:, None] - detections), []
    while distances.size and distances.min() <= radius:
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        errors.append(float(distances[row, column]))
        distances[row], distances[:, column] = np.inf, np.inf
    return errors


def score_tips(finder: TipFinder, stills: Iterable[tuple[Still, bool]], limbus_mm: float) -> dict[str, JsonValue]:
    """Each still comes with whether its limbus was labelled. Frames whose labels are in doubt are not scored."""
    counts, errors_mm = defaultdict[str, int](int), []
    for still, knows_limbus in stills:
        if still.doubtful:
            continue
        percept = finder.find(letterbox(Frame.from_rgb(still.rgb), finder.settings.picture_wh), still.size_wh)
        counts["frames"] += 1
        counts["tips"] += len(still.tips)
        counts["detected"] += len(percept.tips)
        if still.limbus:
            found = np.array([complex(tip.x, tip.y) for tip in percept.tips], complex)
            errors = matched_errors(still.tips, found, TOLERANCE * still.limbus.long)
            errors_mm += [error / still.limbus.long * limbus_mm for error in errors]
        if still.limbus and knows_limbus:
            counts["eyes"] += 1
            counts["right"] += bool(percept.limbus and abs(percept.limbus.long / still.limbus.long - 1) <= TOLERANCE)

    def share(part: float, whole: int) -> float | None:
        return round(part / whole, 3) if whole else None

    return {
        "frames": counts["frames"],
        "tips": counts["tips"],
        "f1": share(2 * len(errors_mm), counts["tips"] + counts["detected"]),
        "recall": share(len(errors_mm), counts["tips"]),
        "precision": share(len(errors_mm), counts["detected"]),
        "median_error_mm": round(float(np.median(errors_mm)), 3) if errors_mm else None,
        "limbus_within_5_percent": share(counts["right"], counts["eyes"]),
    }
