"""CVAT XML of a job, a task or a project, for images or for video: points, skeletons, polygons, ellipses and masks."""

import math
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from .folders import FolderIndex
from .locating import PictureFinder
from .painted import cvat_outlines
from .shapes import Annotated, ellipse_of, points_of, size_of


@dataclass(frozen=True)
class Task:
    """What the file's `meta` says of one video or set of pictures."""

    subset: str
    size_wh: tuple[int, int] | None
    overlaps: list[range]  # the frames that one job shares with the next, in order

    def is_in_two_jobs(self, frame: int) -> bool:
        begun = bisect_right(self.overlaps, frame, key=lambda overlap: overlap.start)
        return begun > 0 and frame in self.overlaps[begun - 1]


def is_cvat(root: Element) -> bool:
    return root.tag == "annotations"


def read_cvat(path: Path, root: Element, index: FolderIndex) -> list[Annotated]:
    images, tracks = root.findall("image"), root.findall("track")
    finder = PictureFinder(path, index, (image.attrib["name"] for image in images))
    tasks = _tasks(root)
    only_task = next(iter(tasks.values())) if len(tasks) == 1 else Task("", None, [])
    any_size_wh = _size(root)
    has_several_tasks = (
        len({*tasks, *(one.attrib["task_id"] for one in images + tracks if "task_id" in one.attrib)}) > 1
    )
    is_job = root.find("meta/job") is not None

    def annotated(owner: Element, name: str, frame: int) -> Annotated:
        """`owner` is an image or a track, which in a project names its task and its subset."""
        task_id = owner.get("task_id", "")
        task = tasks.get(task_id, only_task)
        size_wh = size_of(owner.get("width"), owner.get("height")) or task.size_wh or any_size_wh
        # By its number, since a task's name is often that of the video, and so may be a patient's.
        surgery = f"task-{task_id}" if task_id and has_several_tasks else ""
        picture = finder.annotated(name, size_wh, owner.get("subset") or task.subset, surgery)
        picture.from_job_export = is_job
        picture.in_two_jobs = task.is_in_two_jobs(frame)
        return picture

    pictures = []
    for image in images:
        number = image.get("id", "")
        pictures.append(annotated(image, image.attrib["name"], int(number) if number.isdecimal() else -1))
        for shape in image:
            _add(pictures[-1], shape, shape.attrib["label"])

    frames: dict[tuple[str, int, str], Annotated] = {}
    for track in tracks:
        for shape in track:
            frame = int(shape.attrib["frame"])
            key = track.get("subset", ""), frame, track.get("task_id", "")
            if key not in frames:
                frames[key] = annotated(track, f"frame_{frame:06d}", frame)
            _add(frames[key], shape, track.attrib["label"])
    return pictures + [frames[key] for key in sorted(frames)]


def _tasks(root: Element) -> dict[str, Task]:
    tasks = {}
    # Only a project's export has a folder for each subset.
    is_project = root.find("meta/project") is not None
    # A project numbers the frames of each subset's tasks on from one another, while jobs count from their task's start.
    frames_before = Counter[str]()
    for task in root.findall("meta//task"):
        subset = task.findtext("subset") or ""
        step = int((task.findtext("frame_filter") or "").partition("step=")[2] or 1)
        first = frames_before[subset] + int(task.findtext("start_frame") or 0)
        frames_before[subset] = first + step * int(task.findtext("size") or 0)
        jobs = sorted(
            (first + step * int(job.findtext("start") or 0), first + step * int(job.findtext("stop") or 0))
            for job in task.findall("segments/segment")
        )
        overlaps = [range(start, stop + 1) for (_, stop), (start, _) in pairwise(jobs) if start <= stop]
        tasks[task.findtext("id") or ""] = Task(subset if is_project else "", _size(task), overlaps)
    return tasks


def _size(element: Element) -> tuple[int, int] | None:
    return size_of(element.findtext(".//original_size/width"), element.findtext(".//original_size/height"))


def _add(picture: Annotated, shape: Element, label: str) -> None:
    if not _shown(shape):
        return
    match shape.tag:
        case "points":
            picture.objects += [{label: at} for at in _points(shape).tolist()]
        case "skeleton":
            if points := {part.attrib["label"]: _points(part)[0] for part in shape.findall("points") if _shown(part)}:
                picture.objects.append(points)
        case "polygon":
            picture.add_polygons(label, [_points(shape)])
        case "ellipse":
            x, y, across, down = (float(shape.attrib[name]) for name in ("cx", "cy", "rx", "ry"))
            picture.ellipses.append(
                (label, ellipse_of(x, y, across, down, math.radians(float(shape.get("rotation", 0)))))
            )
        case "mask":
            if outlines := cvat_outlines(shape.attrib):
                picture.regions.append((label, outlines))
        case "polyline":
            picture.boxes.append((label, _points(shape)))
        case "box":
            picture.boxes.append((label, points_of([shape.attrib[name] for name in ("xtl", "ytl", "xbr", "ybr")])))
        case "cuboid":
            picture.boxes.append((label, points_of([shape.attrib[name] for name in ("xtl1", "ytl1", "xbr1", "ybr1")])))
        case other if other != "tag":
            raise ValueError(f"{picture.image.name}: {other!r} is none of CVAT's shapes")


def _shown(shape: Element) -> bool:
    return shape.get("outside") != "1"


def _points(shape: Element) -> np.ndarray:
    return points_of([pair.split(",") for pair in shape.attrib["points"].strip("; ").split(";")])
