"""Lays out JIGSAWS's frames beside the UVA-DSA group's jaw points, which come without pictures.

python -m rhexis.eval.bench.jaws JIGSAWS POINTS OUT
"""

import json
import re
import shutil
import sys
from pathlib import Path

import cv2

from ...stream import InputError, read_frames
from ..datasets.annotations.folders import FolderIndex
from ..datasets.annotations.via import read_via

# What the points were marked on, whatever the size of the videos at hand.
LABELLED_WH = (640, 480)


def lay_out(jigsaws: Path, points: Path, out: Path) -> None:
    """One folder for each trial, named as its video is, so that a study knows which videos a tracker has seen."""
    for path in sorted(points.glob("*.json")):
        if not (named := re.fullmatch(r"(\w+)_S(\d\d)_T(\d\d)", path.stem)):
            raise InputError(f"{path}: expected a name like Suturing_S02_T01.json")
        task, surgeon, trial = named[1], chr(ord("A") + int(named[2]) - 1), int(named[3])
        video = next(jigsaws.rglob(f"{task}_{surgeon}{trial:03}_capture1.*"), None)
        if video is None:
            raise InputError(f"{jigsaws}: holds no video of {task}_{surgeon}{trial:03}")
        folder = out / video.stem
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / "via.json")
        names = [picture.image.name for picture in read_via(path, json.loads(path.read_bytes()), FolderIndex())]
        wanted = {int(re.sub(r"\D", "", name)): name for name in names}
        for index, frame in enumerate(read_frames(video)):
            if index in wanted:
                cv2.imwrite(str(folder / wanted[index]), frame.resized(LABELLED_WH)[..., ::-1])


if __name__ == "__main__":
    lay_out(*map(Path, sys.argv[1:]))
