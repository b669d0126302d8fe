"""The report's pictures: the tip's path over the eye, and each moment."""

import base64
from itertools import islice

import cv2
import numpy as np
from matplotlib import colormaps

from ...stream.case.footage import Footage
from ...stream.live.preview import jpeg
from .course import Course
from .eye import BLACK, WHITE, EyeView, result_for

PATH_SIDE, MOMENT_SIDE = 800, 360
PATH_COLOURS = colormaps["viridis"](np.linspace(0.3, 1, 48), bytes=True)[:, :3].tolist()
TRAIL_S = 1.0


def path_picture(course: Course, footage: Footage | None) -> str:
    """Coloured by time, with each moment's number."""
    view, segment = EyeView(PATH_SIDE, course.attempt.header.measures.limbus_mm), course.attempt.segment
    picture = _eye_at(view, course, footage, (segment["start_s"] + segment["end_s"]) / 2, with_tips=False) // 2
    view.draw_limbus(picture)
    times_s, places_mm, _ = course.samples
    bounds = np.searchsorted(times_s, np.linspace(segment["start_s"], segment["end_s"], len(PATH_COLOURS) + 1))
    for colour, first, last in zip(PATH_COLOURS, bounds, bounds[1:], strict=False):
        view.draw_path(picture, places_mm[first : last + 1], colour)
    for number, moment in enumerate(course.moments, 1):
        near = places_mm[(np.abs(times_s - moment.time_s) < 0.05) & ~np.isnan(places_mm)]
        for x, y in np.rint(view.pixels(near[:1])).astype(int).tolist():
            cv2.circle(picture, (x, y), 17, WHITE, -1, cv2.LINE_AA)
            cv2.putText(picture, str(number), (x - 7, y + 8), cv2.FONT_HERSHEY_SIMPLEX, 0.75, BLACK, 2, cv2.LINE_AA)
    return _data_url(picture)


def moment_picture(course: Course, footage: Footage, time_s: float) -> str:
    view, (times_s, places_mm, _) = EyeView(MOMENT_SIDE, course.attempt.header.measures.limbus_mm), course.samples
    picture = _eye_at(view, course, footage, time_s, with_tips=True)
    view.draw_path(picture, places_mm[np.abs(times_s - time_s) <= TRAIL_S])
    return _data_url(picture)


def _eye_at(view: EyeView, course: Course, footage: Footage | None, time_s: float, with_tips: bool) -> np.ndarray:
    """The first frame about then that was analysed and shows an eye."""
    for frame in islice(footage.frames(time_s, course.attempt.segment["end_s"]), 30) if footage else ():
        if (found := result_for(frame, course.track)) and found.limbus:
            picture = view.picture(frame, found)
            view.draw_tips(picture, found if with_tips else None)
            return picture
    return view.picture(None, None)


def _data_url(rgb: np.ndarray) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(rgb)).decode()
