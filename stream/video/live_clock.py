"""Places a live source's frames on the real clock, from their timestamps and the times at which they arrive.

Timestamps give even spacing, but can jump, stand still or run at the wrong rate. Arrival times are real, but the
network delays each by another amount. So a frame's time is `offset + scale * timestamp`, and that line is kept on the
frames that arrive soonest. A frame's *lateness* is how long after its time on that line it arrived.

A frame that is far off the line is in doubt, and the frames after it decide why:

- If they catch up, the network had stalled. The line was right, and the frames keep their times.
- If they stay off it by a constant amount, the source's clock has slipped. The line is moved, which leaves a gap.
- If they draw away at a constant rate, the source's rate is wrong, and the line's scale is changed.

Nothing here reads a clock, so any sequence of events can be simulated.
"""

import logging
import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from .sparse_log import SparseLog

# Why a frame's time cannot be trusted. A case stores these as the reasons for its dropped frames.
LATE = "it came too late"
UNTIMED = "the source's clock disagreed with the real one"

# A frame this near the line is on time. Jitter may make frames later than that, but only so much and for so long.
ON_TIME_S = 0.15
MOST_JITTER_S = 0.25
LONGEST_JITTER_S = 1.0
# A late frame waits this long for the frames behind it to show that the stream is catching up.
LONGEST_HOLD_S = 0.6

# Drift is taken up so gently that no frame interval, and thus no speed, changes by more than this share.
MOST_SLEW = 0.005
_SLEW_TIME_CONSTANT_S = 10.0
_SLEW_WINDOW_S = 2.0

# A timestamp that goes back further than this belongs to a new run of the source's clock.
_MOST_STAMP_DISORDER_S = 0.3
# The longest gap that is believed between the buffered frames with which a connection opens.
_LONGEST_OPENING_GAP_S = 1.0
_LONGEST_OPENING_S = 5.0
_REVIEW_EVERY_S = 0.02

_RATE_WINDOWS_S = (30.0, 10.0, 5.0, 3.0)
_MOST_RATE_ERROR = 8.0  # As a factor. Anything faster is a file that is being downloaded.
_KNOWN_RATE_TOLERANCE = 0.01


class _Steadiness(NamedTuple):
    """Lateness is steady if its least values in the two halves of the window differ by no more than the tolerance."""

    window_s: float
    tolerance_s: float


_AT_OPENING = _Steadiness(0.3, 0.015)
# This is longer than any gap that a tip is followed across, so moving the line never reads as motion.
_AFTER_A_BREAK = _Steadiness(0.8, 0.03)
# Lateness that crept up may be a queue that is still growing, so it is watched for longer.
_AFTER_CREEPING = _Steadiness(4.0, 0.01)

_logger = logging.getLogger(__name__)


class Reading(NamedTuple):
    time_s: float  # On the real clock. With a fault, it is only a guess.
    fault: str | None = None


class _Sample(NamedTuple):
    source_s: float  # The timestamp, without the jumps of the source's clock.
    arrived_s: float


class LiveClock:
    """Times the frames of one connection, which began at `connected_s`. `interval_s` is the stated frame interval.

    A source that `can_queue`, as any over TCP can, looks the same when the network is too slow for it as when its
    timestamps run slow. Following those would pass an ever older picture off as live. They are therefore followed
    only if frames arrive at `known_rate_hz`, the rate that the user vouches for.
    """

    def __init__(
        self, connected_s: float, interval_s: float, can_queue: bool, known_rate_hz: float | None = None
    ) -> None:
        self.scale = 1.0  # Real seconds for each second of the source's.
        self._connected_s = connected_s
        self._can_queue = can_queue
        self._known_rate_hz = known_rate_hz
        self._log = SparseLog(_logger)

        self._stamp_shift_s: float | None = None  # From a timestamp to `source_s`.
        self._recent_steps_s = deque([interval_s], maxlen=9)
        self._history: deque[_Sample] = deque()

        self._is_opening = True
        self._offset_s = 0.0
        self._slew_share = 0.0
        self._slew_due_s = -math.inf
        self._held: deque[_Sample] = deque()
        self._doubted_since_s: float | None = None
        self._on_time_at_s = connected_s
        self._reviewed_at_s = -math.inf
        self._has_had_break = False  # A pause or a jump of the timestamps, since the last frame that was on time.

    def add(self, stamp_s: float | None, arrived_s: float) -> list[Reading]:
        """Take the next frame. Returns the readings that are now decided: in the end one for each frame, in order."""
        sample = _Sample(self._source_time_s(stamp_s, arrived_s), arrived_s)
        if self._history and arrived_s - self._history[-1].arrived_s > ON_TIME_S + self._interval_s * self.scale:
            self._has_had_break = True
        self._history.append(sample)
        while self._history[0].arrived_s < arrived_s - _RATE_WINDOWS_S[0]:
            self._history.popleft()
        self._held.append(sample)
        return self._open(sample) if self._is_opening else self._follow(sample)

    def finish(self) -> list[Reading]:
        """The readings that were still undecided when the connection ended."""
        if self._is_opening and self._held:
            # These may have lain in a buffer since the connection began, so none is taken to be newer than that.
            self._offset_s = self._connected_s - self._held[-1].source_s
            return self._release()
        return self._release(LATE)

    @property
    def _interval_s(self) -> float:
        return median_low(self._recent_steps_s)

    def _source_time_s(self, stamp_s: float | None, arrived_s: float) -> float:
        """Where the source's clock jumps, time goes on by one frame interval. Any outage then shows as lateness."""
        last = self._history[-1] if self._history else None
        expected_s = last.source_s + self._interval_s if last else 0.0
        if stamp_s is None:
            return expected_s
        if last is None or self._stamp_shift_s is None:
            self._stamp_shift_s = expected_s - stamp_s
            return expected_s
        sample = _Sample(stamp_s + self._stamp_shift_s, arrived_s)
        step_s = sample.source_s - last.source_s
        if step_s < -_MOST_STAMP_DISORDER_S or self._has_jumped_ahead(last, sample):
            self._log.info("The source's timestamps jumped by %+.1f s.", step_s)
            self._stamp_shift_s = expected_s - stamp_s
            self._has_had_break = True
            return expected_s
        if step_s < 1e-4:  # A coarse clock gives several frames one timestamp, and then catches up.
            return expected_s
        self._recent_steps_s.append(step_s)
        return sample.source_s

    def _has_jumped_ahead(self, last: _Sample, sample: _Sample) -> bool:
        """A long step is a true gap if that much real time has passed too."""
        step_s = sample.source_s - last.source_s
        if self._is_opening:
            return step_s > sample.arrived_s - last.arrived_s + _LONGEST_OPENING_GAP_S
        return step_s > 2.5 * self._interval_s and self._lateness_s(sample) < -ON_TIME_S

    def _open(self, sample: _Sample) -> list[Reading]:
        """A connection opens with a burst of buffered frames, whose age is known only once the burst is over."""
        if not self._is_time_to_review(sample):
            return []
        # The longer frames have come too fast, the likelier it is that a short lull is only jitter.
        opening_s = sample.arrived_s - self._held[0].arrived_s
        window_s = max(_AT_OPENING.window_s, opening_s / 2)
        rise_s = self._rise_of_lateness_s(list(self._held), window_s)
        has_slowed_down = rise_s is not None and rise_s >= -_AT_OPENING.tolerance_s
        if has_slowed_down or self._adopt_measured_scale(is_late=False):
            self._is_opening = False
            self._move_line(self._held)
            return self._release()
        if opening_s > _LONGEST_OPENING_S:
            self._is_opening = False
            self._move_line([self._held[0]])
            return self._release(UNTIMED)
        return []

    def _follow(self, sample: _Sample) -> list[Reading]:
        lateness_s = self._lateness_s(sample)
        if abs(lateness_s) <= ON_TIME_S:
            self._note_on_time()
        is_jitter = (
            self._doubted_since_s is None
            and -ON_TIME_S <= lateness_s <= MOST_JITTER_S
            and sample.arrived_s - self._on_time_at_s <= LONGEST_JITTER_S
        )
        if is_jitter:
            readings = self._release()
            self._slew()
            return readings

        if self._doubted_since_s is None:
            self._doubted_since_s = sample.arrived_s
        doubted_s = sample.arrived_s - self._doubted_since_s
        if doubted_s >= _AFTER_A_BREAK.window_s and self._is_time_to_review(sample):
            doubted = self._samples_since(self._doubted_since_s)
            if settled := self._settled_samples(doubted, is_late=lateness_s > 0):
                # Some of the held frames are from before the break, left over in the demuxer. None can be placed.
                readings = self._release(UNTIMED)
                moved_s = self._move_line(settled)
                self._log.info("The source's clock was corrected by %+.2f s, which leaves a gap.", moved_s)
                return [*readings[:-1], Reading(self._time_s(sample))]
        if lateness_s < 0:
            return self._release(UNTIMED)
        return self._release(LATE, arrived_before_s=sample.arrived_s - LONGEST_HOLD_S)

    def _settled_samples(self, doubted: list[_Sample], is_late: bool) -> list[_Sample]:
        """The samples to put the line on. There are none while the stream still catches up or falls behind."""
        has_crept = is_late and self._can_queue and not self._has_had_break
        steadiness = _AFTER_CREEPING if has_crept else _AFTER_A_BREAK
        if not self._adopt_measured_scale(is_late):
            rise_s = self._rise_of_lateness_s(doubted, steadiness.window_s)
            if rise_s is None or abs(rise_s) > steadiness.tolerance_s:
                return []
        return self._samples_since(doubted[-1].arrived_s - _AFTER_A_BREAK.window_s)

    def _rise_of_lateness_s(self, samples: list[_Sample], window_s: float) -> float | None:
        """How the least lateness changed from one half of the last `window_s` to the other. None if it is too soon."""
        end_s = samples[-1].arrived_s
        before = [index for index, sample in enumerate(samples) if sample.arrived_s <= end_s - window_s]
        if not before:
            return None
        window = samples[before[-1] :]
        middle_s = end_s - window_s / 2
        first_s = min(self._lateness_s(sample) for sample in window if sample.arrived_s < middle_s)
        second_s = min(self._lateness_s(sample) for sample in window if sample.arrived_s >= middle_s)
        return second_s - first_s

    def _adopt_measured_scale(self, is_late: bool) -> bool:
        """Change the scale if a wrong rate explains why frames are late, or early. Returns whether it did."""
        for window_s in _RATE_WINDOWS_S:
            samples = self._samples_since(self._history[-1].arrived_s - window_s)
            scale = _steady_scale(samples, self.scale)
            if scale is not None and (scale > self.scale) == is_late and self._may_follow(scale, samples):
                self._log.info("The source's clock runs at %.1f%% of the real one, and is corrected.", 100 / scale)
                # The line turns about the newest sample, so that the size of the correction can be told.
                self._offset_s += (self.scale - scale) * samples[-1].source_s
                self.scale = scale
                return True
        return False

    def _may_follow(self, scale: float, samples: list[_Sample]) -> bool:
        if not 1 / _MOST_RATE_ERROR <= scale <= _MOST_RATE_ERROR:
            return False
        if not self._can_queue or scale <= 1 + MOST_SLEW:
            return True
        rate_hz = (len(samples) - 1) / (samples[-1].arrived_s - samples[0].arrived_s)
        return self._known_rate_hz is not None and abs(rate_hz / self._known_rate_hz - 1) <= _KNOWN_RATE_TOLERANCE

    def _slew(self) -> None:
        now_s = self._history[-1].arrived_s
        if now_s >= self._slew_due_s:
            least_s = min(map(self._lateness_s, self._samples_since(now_s - _SLEW_WINDOW_S)))
            self._slew_share = max(-MOST_SLEW, min(least_s / _SLEW_TIME_CONSTANT_S, MOST_SLEW))
            self._slew_due_s = now_s + _SLEW_WINDOW_S / 2
        self._offset_s += self._slew_share * self._interval_s * self.scale

    def _move_line(self, samples: Iterable[_Sample]) -> float:
        """Put the line on the least late of these samples. Returns how far it has moved."""
        moved_s = min(map(self._lateness_s, samples))
        self._offset_s += moved_s
        self._note_on_time()
        return moved_s

    def _note_on_time(self) -> None:
        self._on_time_at_s = self._history[-1].arrived_s
        self._doubted_since_s = None
        self._has_had_break = False

    def _release(self, fault: str | None = None, arrived_before_s: float = math.inf) -> list[Reading]:
        readings = []
        while self._held and self._held[0].arrived_s < arrived_before_s:
            sample = self._held.popleft()
            time_s = self._time_s(sample)
            readings.append(Reading(min(time_s, sample.arrived_s) if fault else time_s, fault))
        return readings

    def _is_time_to_review(self, sample: _Sample) -> bool:
        """A review reads the whole history, which would take too long for every frame of a burst."""
        if sample.arrived_s - self._reviewed_at_s < _REVIEW_EVERY_S:
            return False
        self._reviewed_at_s = sample.arrived_s
        return True

    def _samples_since(self, arrived_s: float) -> list[_Sample]:
        samples = []
        for sample in reversed(self._history):
            if sample.arrived_s < arrived_s:
                break
            samples.append(sample)
        return samples[::-1]

    def _time_s(self, sample: _Sample) -> float:
        return self._offset_s + self.scale * sample.source_s

    def _lateness_s(self, sample: _Sample) -> float:
        return sample.arrived_s - self._time_s(sample)


def _steady_scale(samples: list[_Sample], current_scale: float) -> float | None:
    """The scale that these samples show, if they draw away from the current one evenly rather than in steps."""
    first, last = samples[0], samples[-1]
    real_span_s = last.arrived_s - first.arrived_s
    source_span_s = last.source_s - first.source_s
    departure_s = abs(real_span_s - current_scale * source_span_s)
    if real_span_s < 0.9 * _RATE_WINDOWS_S[-1] or departure_s < ON_TIME_S / 2:
        return None
    if any(after.arrived_s - before.arrived_s > MOST_JITTER_S for before, after in pairwise(samples)):
        return None
    rough_scale = real_span_s / source_span_s
    # The least lateness in each quarter, on a line from the first sample to the last. An even rate makes them equal.
    least_s = [math.inf] * 4
    for sample in samples:
        quarter = min(3, int(4 * (sample.arrived_s - first.arrived_s) / real_span_s))
        least_s[quarter] = min(least_s[quarter], sample.arrived_s - rough_scale * sample.source_s)
    if max(least_s) - min(least_s) > min(0.15 * departure_s, ON_TIME_S / 2):
        return None
    return rough_scale + (least_s[3] - least_s[0]) / (0.75 * source_span_s)
