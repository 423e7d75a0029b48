"""When to try a delivery again, and when to give up."""

import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from random import uniform

KEEP_TRYING_FOR = 3 * 24 * 3600
# After these, the last pause repeats.
PAUSES = (5, 15, 60, 300, 900, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600)
LONGEST_RETRY_AFTER = 24 * 3600


def next_attempt(
    now: float, first_tried_at: float, attempts: int, retry_after: float
) -> float | None:
    """Jitter keeps the deliveries that failed together from all returning together."""
    if now - first_tried_at >= KEEP_TRYING_FOR:
        return None
    pause = PAUSES[min(attempts, len(PAUSES)) - 1] * uniform(1, 1.2)
    return max(min(now + pause, first_tried_at + KEEP_TRYING_FOR), now + retry_after)


def seconds_asked(retry_after: str) -> float:
    """A Retry-After header is a count of seconds or an HTTP date."""
    seconds = float(retry_after) if retry_after.isdecimal() else 0
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(retry_after)
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)
