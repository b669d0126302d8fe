"""A small Needle_Passing in the set's layout, with its oddities.

Each gesture has its own pose and rhythm, and in the video its own way of shaking. Better surgeons are steadier.
"""

from itertools import groupby, product
from operator import itemgetter

import cv2
import numpy as np
import pytest

from rhexis.eval.phantom.video import write_video

TASK = "Needle_Passing"
LEVELS = dict(zip("BCDEFH", "NIENIE", strict=True))
DOTS = {"a": (100, 70), "b": (200, 80), "c": (150, 170)}
SMALL = """
interest_points.short_side = 96
[jigsaws]
centre = ["training"]
atoms = 20
skip = 5
block = 3
longest_blocks = 20
lds_order = 3
bof_words = 10
analysers = 1
factors = 2
symbols = [24]
shrinkage = [0.5]
regularisation = [0.01]
curve_step = [2]
"""


def _kinematics(rng, gestures, level):
    world, time = np.random.default_rng(0), np.arange(len(gestures))[:, None]
    poses, habits, phases = world.normal(size=(12, 76)), world.normal(size=(3, 76)), world.uniform(0, 7, 76)
    frames = poses[gestures] + 0.5 * habits[level] + np.sin(time * gestures[:, None] / 40 + phases)
    return 0.02 * (frames + rng.normal(0, (0.4, 0.1, 0.02)[level], frames.shape))


def _pictures(gestures, shift_xy):
    bench = np.full((240, 320, 3), 200, np.uint8)
    for place in DOTS.values():
        cv2.circle(bench, np.add(place, shift_xy).tolist(), 5, (200, 20, 20), -1)
    for at, gesture in enumerate(gestures):
        angle = {1: 0, 2: np.pi / 2, 11: np.pi / 4}.get(gesture, 0)
        x, y = (np.array([240, 170]) + 16 * np.sin(at / 2.5) * np.array([np.cos(angle), np.sin(angle)])).astype(int)
        yield cv2.rectangle(bench.copy(), (x - 12, y - 12), (x + 12, y + 12), (20, 20, 20), -1)


def _write_splits(home, listed):
    for scheme, key in {"UserOut": lambda c: c[0], "SuperTrialOut": lambda c: c[1:], "OneTrialOut": str}.items():
        # The last has nothing to test.
        for number, held in enumerate([*sorted(set(map(key, listed))), None], 1):
            (folder := home / scheme / f"{number}_Out" / "itr_1").mkdir(parents=True)
            for name, is_test in ("Train.txt", False), ("Test.txt", True):
                lines = [line for code, own in listed.items() if (key(code) == held) == is_test for line in own]
                (folder / name).write_text("".join(lines))


@pytest.fixture(scope="session")
def root_folder(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("jigsaws"), np.random.default_rng(0)
    home, meta, trials, segments, marks = root / TASK, [], {}, {}, ["trial,frame,name,x,y"]
    for name in ("kinematics/AllGestures", "transcriptions", "video"):
        (home / name).mkdir(parents=True)
    for (surgeon, level), repetition in product(LEVELS.items(), (1, 2, 3)):
        name, skill = f"{TASK}_{(code := f'{surgeon}00{repetition}')}", "NIE".index(level)
        order = [0, 1, 2, 1, 0, 2, 11, 0] if repetition == 1 else [0, 1, 2, 1, 2, 11, 0]
        gestures = np.repeat(order, [rng.integers(24, 40) if one else 16 for one in order])
        runs = [(gesture, list(run)) for gesture, run in groupby(enumerate(gestures, 1), itemgetter(1))]
        runs = [(run[0][0], run[-1][0], gesture) for gesture, run in runs if gesture]
        meta.append(f"{name}\t\t{level}\t{10 + 7 * skill + repetition}\t\t3\t2\t1\t2\t2\t3\r\n")
        (home / "transcriptions" / f"{name}.txt").write_bytes(
            "".join(f"{a} {b} G{g} \r\n" for a, b, g in runs).encode()
        )
        np.savetxt(home / "kinematics/AllGestures" / f"{name}.txt", _kinematics(rng, gestures.clip(1), skill), "%15.8f")
        write_video(home / "video" / f"{name}_capture1.mp4", _pictures(gestures, shift := rng.integers(-15, 15, 2)), 30)
        trials[code] = [f"{name}_{runs[0][0]:06}_{runs[-1][1]:06}.txt           {name}.txt\n"]
        segments[code] = [f"{name}_{a:06}_{b:06}.txt           G{gesture}\n" for a, b, gesture in runs]
        marks += [f"{name},,{dot},{(x + shift[0]) / 320},{(y + shift[1]) / 240}" for dot, (x, y) in DOTS.items()]
        marks += [f"{name},{frame},{tool},{rng.random()},0.5" for frame in (20, 90) for tool in ("left", "right")]
    (home / f"meta_file_{TASK}.txt").write_bytes(("".join(meta) + "\r\n").encode())
    (home / "kinematics/AllGestures" / f"{TASK}_G001.txt").touch()
    (home / "kinematics/AllGestures" / f"{TASK}_H003.txt").unlink()
    _write_splits(root / "Experimental_setup" / TASK / "unBalanced/GestureRecognition", trials)
    _write_splits(root / "Experimental_setup" / TASK / "unBalanced/GestureClassification", segments)
    (root / "small.toml").write_text(SMALL)
    (root / "marks.csv").write_text("\n".join(marks))
    return root
