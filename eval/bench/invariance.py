"""Records the same phantom case at several rates and sizes, and compares every measure with the truth.

python -m rhexis.eval.bench.invariance SEED...
"""

import json
import sys
import tempfile
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

from ...configs import load_settings
from ...stream import analyze
from ..phantom.scene import Phantom
from ..phantom.truth import true_measures
from ..phantom.video import write_video

FORMATS = list(product([(640, 480), (1920, 1080)], [25, 30, 59.94]))


def measures_by_format(seed: int, formats: Iterable[tuple[tuple[int, int], float]], folder: Path) -> dict[str, Any]:
    """Videos that `folder` holds already are not made again."""
    results = {"truth": true_measures(Phantom(seed), load_settings().measures)}
    for size_wh, fps in formats:
        name, phantom = f"{size_wh[1]}p{fps:g}", Phantom(seed, size_wh)
        if not (video := folder / f"{seed}-{name}.mp4").exists():
            write_video(video, map(phantom.render, phantom.times(fps)), fps, preset="superfast")
        results[name] = analyze(video, config=load_settings())["segments"][0]["measures"]
    return results


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            for recording, measures in measures_by_format(int(argument), FORMATS, Path(scratch)).items():
                sys.stdout.write(json.dumps({"seed": int(argument), "recording": recording, **measures}) + "\n")
