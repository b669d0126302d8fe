"""Chooses the frames that are most worth a person's time: unlike each other, and hard for the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from rich.progress import Progress

from ...configs import WHOLE_PICTURE, PictureSettings
from ...stream import Frame, InputError, read_frames
from ...stream.engine.eye_crop import crop_to_source, resampled
from ...stream.engine.letterbox import fitted_size, letterbox
from ...stream.engine.perception import Percept, TipFinder
from ...stream.files import make_private_folder, write_whole
from ...stream.video import duration_s, same_video, video_id
from .store import LABELS, PICTURES, LabelledFrame, Marks, change_frames, frames_in

LARGEST_WH = (1280, 1024)
CANDIDATES_PER_FRAME = 12
MIN_APART_S = 0.25
MIN_CONTRAST = 6
THUMBNAIL = 8


@dataclass(frozen=True)
class Candidate:
    frame: LabelledFrame
    jpeg: bytes
    look: np.ndarray
    worth: float


def add_frames(
    folder: Path,
    videos: Sequence[Path],
    count: int,
    finder: TipFinder,
    progress: Progress,
    picture: PictureSettings = WHOLE_PICTURE,
) -> None:
    """Bring the folder's frames from these videos up to `count`. What it holds already is left as it is."""
    if not (folder / LABELS).exists() and folder.exists() and any(p.name != PICTURES for p in folder.iterdir()):
        raise InputError(f"{folder}: holds other files and no {LABELS}; choose another folder")
    lengths_s = {video: duration_s(video) for video in videos}
    stored = frames_in(folder)
    # A video that the folder knows by an earlier release's id keeps that id.
    ids = [next((old.video for old in stored if same_video(old.video, new)), new) for new in map(video_id, videos)]
    by_id = dict(zip(ids, videos, strict=True))
    held = [frame for frame in stored if frame.video in by_id]
    # A new video gets its share even where the others have filled the count.
    new_videos = len(by_id.keys() - {frame.video for frame in held})
    wanted = max(count - len(held), -(-count * new_videos // len(by_id)))
    if wanted <= 0:
        return

    candidates: list[Candidate] = []
    for name, video in by_id.items():
        task = progress.add_task(video.name, total=lengths_s[video])
        most = max(CANDIDATES_PER_FRAME, CANDIDATES_PER_FRAME * count // len(by_id))
        step_s = max(MIN_APART_S, (lengths_s[video] or 0) / most)
        candidates += _survey(
            read_frames(video, picture=picture),
            name,
            step_s,
            most,
            finder,
            lambda s, task=task: progress.update(task, completed=s),
        )
        progress.remove_task(task)
    chosen = choose(candidates, held, wanted)
    if not (chosen or held):
        raise InputError(f"{videos[0]}: every frame is blank")
    make_private_folder(folder)
    make_private_folder(folder / PICTURES)
    for candidate in chosen:
        write_whole(folder / PICTURES / candidate.frame.image, candidate.jpeg, private=True, durable=False)
    added = sorted((candidate.frame for candidate in chosen), key=lambda frame: (frame.video, frame.time_s))
    # Another run may have added some of the same frames meanwhile, and a person may have checked them.
    change_frames(folder, lambda now: now + [new for new in added if all(new.image != old.image for old in now)])


def choose(candidates: list[Candidate], held: list[LabelledFrame], count: int) -> list[Candidate]:
    """Each time, the frame whose worth times its distance from the nearest chosen one is greatest."""
    if not candidates:
        return []
    looks, worth = np.array([c.look for c in candidates]), np.array([c.worth for c in candidates])
    # Capped, or hands and drapes, which are all unlike each other, would take every place.
    distances = np.ones(len(candidates))

    def rule_out_near(frame: LabelledFrame) -> None:
        for index, other in enumerate(candidates):
            if other.frame.video == frame.video and abs(other.frame.time_s - frame.time_s) < MIN_APART_S / 2:
                np.minimum(distances, np.linalg.norm(looks - looks[index], axis=1), out=distances)
                distances[index] = -1

    for frame in held:
        rule_out_near(frame)
    chosen = []
    while len(chosen) < count and distances.max() >= 0:
        chosen.append(candidates[(worth * distances).argmax()])
        rule_out_near(chosen[-1].frame)
    return chosen


def _survey(
    frames: Iterable[Frame], name: str, step_s: float, most: int, finder: TipFinder, on_time: Callable[[float], None]
) -> list[Candidate]:
    candidates, due_s = [], 0.0
    for frame in frames:
        if frame.time >= due_s:
            due_s = frame.time + step_s
            on_time(frame.time)
            candidates += filter(None, [_candidate(frame, name, finder)])
            # A header can understate the length, or state none.
            if len(candidates) > 2 * most:
                candidates, step_s = candidates[::2], 2 * step_s
    return candidates


def _candidate(frame: Frame, video: str, finder: TipFinder) -> Candidate | None:
    size_wh = min(frame.size_wh, fitted_size(frame.size_wh, LARGEST_WH))
    rgb = frame.resized(size_wh)
    if cv2.meanStdDev(rgb)[1].max() < MIN_CONTRAST:
        return None
    percept = finder.find(letterbox(frame, finder.settings.picture_wh), size_wh)
    marks = Marks(state="proposed", tips=[(round(t.x, 1), round(t.y, 1)) for t in percept.tips], limbus=percept.limbus)
    time_s = round(frame.time, 3)
    labelled = LabelledFrame(image=f"{video}-{round(1000 * time_s):08}.jpg", video=video, time_s=time_s, marks=marks)
    jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
    return Candidate(labelled, jpeg, _look(rgb, percept), _worth(percept, finder.settings.tip_threshold))


def _look(rgb: np.ndarray, percept: Percept) -> np.ndarray:
    """The eye's colours and the best peak's place in it. Frames about 1 apart have little in common."""
    place, eye = (0.0, 0.0), percept.limbus
    if eye:
        rgb = resampled(rgb, crop_to_source(eye, 8 * THUMBNAIL), (8 * THUMBNAIL, 8 * THUMBNAIL))
        for tip in (percept.tips + percept.faint_tips)[:1]:
            place = (tip.x - eye.x) / eye.long, (tip.y - eye.y) / eye.long
    colours = cv2.resize(rgb, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA).ravel()
    return np.concatenate([colours / (60 * np.sqrt(colours.size)), 1.5 * np.array(place)])


def _worth(percept: Percept, threshold: float) -> float:
    """Highest where a peak is a toss-up between tip and no tip."""
    if percept.limbus is None:
        return 0.25
    doubts = [1 - abs(tip.confidence - threshold) / threshold for tip in percept.tips + percept.faint_tips]
    return 0.4 + max([0.0, *doubts])
