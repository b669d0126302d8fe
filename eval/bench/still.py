"""Makes each still into 20 s of video with pan, zoom and sensor noise. Any path that it reads is an error.

python -m rhexis.eval.bench.still MODEL IMAGE...
"""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from ...configs import load_settings
from ...stream import analyze
from ...stream.video import read_image
from ..phantom.video import write_video

SECONDS, FPS = 20, 30
# Of the picture's height, and of its scale, either way.
PAN, ZOOM = 0.05, 0.08
NOISE_LEVELS, NOISE_MARGIN = 4, 32


def write_restless_video(path: Path, rgb: np.ndarray, seconds: float = SECONDS) -> None:
    height, width = (side // 2 * 2 for side in rgb.shape[:2])
    rng = np.random.default_rng(0)
    noise = rng.normal(128, NOISE_LEVELS, (height + NOISE_MARGIN, width + NOISE_MARGIN, 3)).round().astype(np.uint8)

    def picture(time_s: float) -> np.ndarray:
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 + ZOOM * np.sin(0.6 * time_s))
        matrix[:, 2] += PAN * height * np.sin([1.1 * time_s, 0.7 * time_s])
        moved = cv2.warpAffine(rgb, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
        left, top = rng.integers(NOISE_MARGIN, size=2)
        return cv2.addWeighted(moved, 1, noise[top : top + height, left : left + width], 1, -128)

    write_video(path, map(picture, np.arange(seconds * FPS) / FPS), FPS, preset="superfast")


if __name__ == "__main__":
    for image in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            write_restless_video(video := Path(scratch) / "still.mp4", read_image(image).rgb)
            sys.stdout.write(
                json.dumps(
                    {"image": image, **analyze(video, sys.argv[1], config=load_settings())["segments"][0]["measures"]}
                )
                + "\n"
            )
