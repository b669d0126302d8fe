"""What people ask of a running monitor: marks, the next case, and a replay's pause, speed and seek."""

import datetime
import math
import threading
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from ...configs import Section
from ..case.job import plain_faults
from ..engine.marks import Mark, Marks, clock, seconds
from ..errors import InputError
from ..video.real_time import real_time_s
from .orders import Playback
from .plan import Plan
from .view import View

# A pedal can bounce, and a foot can tap twice.
BOUNCE_S = 0.5
SLOWEST_SPEED = 0.01


class Command(Section):
    do: Literal["mark", "hand_over", "next_case", "edit", "remove", "play", "pause", "speed", "seek", "step"]
    case: int | None = None  # what the page had before it when it edited
    segment: float | None = None  # its start; without, an edit is of the case
    field: Literal["start_s", "end_s", "surgeon", "date"] | None = None
    text: Annotated[str, Field(max_length=1000)] = ""
    number: float | None = None


class Controls:
    """The supervisor reads `marks` and `playback`, which are replaced and never changed. Any thread may command."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._lock = threading.Lock()
        self._view: bytes | None = None
        self.marks = {1: self._first_marks()}
        self.playback = Playback(speed=plan.speed)
        self.source_fps: float | None = None
        self.were_used = False

    @property
    def case(self) -> int:
        return max(self.marks)

    def note_view(self, packed: bytes) -> None:
        self._view = packed

    def obey(self, message: bytes) -> None:
        """Raises `InputError` with the reason, and then changes nothing."""
        with self._lock:
            try:
                command = Command.model_validate_json(message)
                if command.do == "next_case":
                    self._next_case()
                elif command.do in ("mark", "hand_over", "edit", "remove"):
                    self.marks = self.marks | {self.case: self._marked(command, self.marks[self.case])}
                else:
                    self.playback = self.playback.model_copy(update=self._played(command))
            except ValidationError as error:
                raise InputError(plain_faults(error)) from None
            self.were_used = True

    def _first_marks(self) -> Marks:
        marks = self._plan.marks
        return marks if self._plan.file or marks.date else marks.changed(date=datetime.date.today())

    def _now_s(self) -> float:
        """On the case's clock. A live case's is the real one, however old the last picture is."""
        if self._view is None or (view := View.unpack(self._view)).case != self.case:
            raise InputError("this case has had no picture yet")
        return view.time_s if view.started_at is None else real_time_s() - view.started_at

    def _next_case(self) -> None:
        if self._plan.file:
            raise InputError("a replay has only one case")
        if self._now_s() > BOUNCE_S:
            self.marks = {self.case: self.marks[self.case], self.case + 1: self._first_marks()}

    def _marked(self, command: Command, marks: Marks) -> Marks:
        if command.do in ("edit", "remove"):
            return self._edited(command, marks)
        now_s = math.floor(1000 * self._now_s()) / 1000
        latest = marks.latest(now_s)
        if latest and 0 <= now_s - (latest.end_s or latest.start_s) < BOUNCE_S and not self._plan.file:
            return marks
        others = [mark for mark in marks.segments if mark is not latest]
        if command.do == "hand_over":
            if not (latest and now_s < (latest.end_s or math.inf)):
                raise InputError("no capsulorhexis is running")
            # Who took over is not known, and no name is better than the wrong one.
            parts = dict(latest) | {"end_s": now_s}, dict(latest) | {"start_s": now_s, "surgeon": None}
            return marks.changed(segments=[*others, *parts], surgeon=None)
        if latest and latest.end_s is None:
            return marks.changed(segments=[*others, dict(latest) | {"end_s": now_s}])
        return marks.changed(segments=[*marks.segments, Mark(start_s=now_s, surgeon=marks.surgeon, date=marks.date)])

    def _edited(self, command: Command, marks: Marks) -> Marks:
        chosen = next((mark for mark in marks.segments if mark.start_s == command.segment), None)
        if command.case != self.case or (command.segment is not None and chosen is None):
            raise InputError("the marks have changed meanwhile")
        others = [mark for mark in marks.segments if mark is not chosen]
        if command.do == "remove" or command.field is None:
            return marks.changed(segments=others)
        value: Any = command.text.strip() or None
        if value and command.field in ("start_s", "end_s"):
            value, last_s = seconds(value), (self._plan.file and self._plan.file.stated_end_s) or self._now_s()
            if value > last_s + 0.05:  # The page shows tenths.
                raise InputError(f"{clock(value)} is after the last picture, at {clock(last_s)}")
            value = min(value, last_s)
        if chosen is None:
            return marks.changed(**{command.field: value})
        return marks.changed(segments=[*others, dict(chosen) | {command.field: value}])

    def _played(self, command: Command) -> dict[str, object]:
        if (file := self._plan.file) is None:
            raise InputError("only a replay can be paused or sought")
        if command.do in ("play", "pause"):
            return {"paused": command.do == "pause"}
        if command.do == "speed":
            return {"speed": None if command.number is None else max(command.number, SLOWEST_SPEED)}
        time_s, paused = command.number or 0, self.playback.paused
        if command.do == "step":  # The first frame at or after the time is shown.
            time_s, paused = self._now_s() + (1e-4 if time_s > 0 else -1.5 / (self.source_fps or 30)), True
        return {"seeks": self.playback.seeks + 1, "seek_s": max(time_s, file.start_s), "paused": paused}
