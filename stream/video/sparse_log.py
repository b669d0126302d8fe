"""Logging for events that can repeat many times a second."""

import logging
import math
import time

REPEAT_S = 30.0


class SparseLog:
    """Logs an event at most once in `REPEAT_S`. Events are the same if their message is, before it is filled in."""

    def __init__(self, logger: logging.Logger) -> None:
        self._logger = logger
        self._logged_at: dict[str, float] = {}

    def info(self, message: str, *values: object) -> None:
        if self._is_due(message):
            self._logger.info(message, *values, stacklevel=2)

    def exception(self, message: str, *values: object) -> None:
        """Also logs the traceback of the exception that is being handled."""
        if self._is_due(message):
            self._logger.exception(message, *values, stacklevel=2)

    def _is_due(self, message: str) -> bool:
        now = time.monotonic()
        if now - self._logged_at.get(message, -math.inf) < REPEAT_S:
            return False
        self._logged_at[message] = now
        return True
