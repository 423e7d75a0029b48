"""Times are stored as fixed-width UTC text, which sorts and hashes alike on every database."""

from datetime import UTC, datetime


def timestamp(moment: datetime | float | None = None) -> str:
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment, UTC)
    in_utc = (moment or datetime.now(UTC)).astimezone(UTC)
    return in_utc.isoformat(timespec="microseconds").replace("+00:00", "Z")
