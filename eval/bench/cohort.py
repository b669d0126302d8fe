"""Writes 99 one-minute videos and their manifest, to time a study of the paper's size on.

python -m rhexis.eval.bench.cohort OUT

The videos are stretches of one loop of phantom cases, and their ratings are random. Only the time means anything.
"""

import io
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ..archive.sheet import table_bytes
from ..phantom.scene import Phantom
from .camera import make_reel

VIDEOS, SURGEONS, CASES = 99, 20, 2
LENGTH_S, FPS, SIZE_WH = 60, 60, (640, 480)


def write_cohort(out: Path) -> None:
    out.mkdir(parents=True)
    phantoms = [Phantom(seed, SIZE_WH) for seed in range(CASES)]
    reel = make_reel((phantom.render(time_s) for phantom in phantoms for time_s in phantom.times(FPS)), FPS)
    rng, rows = np.random.default_rng(0), []
    for number in range(VIDEOS):
        # Each begins at another key frame.
        frames = (reel[(number * FPS // 2 + at) % len(reel)] for at in range(LENGTH_S * FPS))
        with av.open(io.BytesIO(b"".join(frames)), "r") as source, av.open(str(out / f"{number}.mp4"), "w") as video:
            stream = video.add_stream_from_template(source.streams.video[0])
            for index, packet in enumerate(one for one in source.demux(video=0) if one.size):
                packet.stream, packet.time_base = stream, Fraction(1, FPS)
                packet.pts, packet.dts, packet.duration = index, index, 1
                video.mux(packet)
        cf, rf = rng.choice([3, 4, 5], 2, p=[0.2, 0.35, 0.45]).tolist()
        rows.append({"video": f"{number}.mp4", "surgeon": f"S{number % SURGEONS}", "cf": cf, "rf": rf})
    (out / "manifest.csv").write_bytes(table_bytes(rows, list(rows[0])))
    (out / "study.toml").write_text("study.max_likeness = 1  # The videos overlap.\n", "utf-8")


if __name__ == "__main__":
    write_cohort(Path(sys.argv[1]))
