"""Each request gets an id, a line in the log and a place in the metrics."""

import logging
import re
import secrets
import time

from flask import Response, g, request

from services.api.context import runtime
from services.logs import request_id

HEADER = "X-Request-Id"
_USABLE = re.compile(r"[A-Za-z0-9-]{8,64}")
logger = logging.getLogger(__name__)


def begin() -> None:
    given = request.headers.get(HEADER, "")
    request_id.set(given if _USABLE.fullmatch(given) else secrets.token_hex(8))
    g.started_at = time.perf_counter()


def finish(response: Response) -> Response:
    """A path names a case, and a query may hold a person's name, so only the route is logged."""
    seconds, status = time.perf_counter() - g.started_at, response.status_code
    rule, caller = request.url_rule, g.get("caller")
    route = f"{request.method} {rule.rule}" if rule else "unknown"
    response.headers[HEADER] = str(request_id.get())
    runtime().tally.observe("request", seconds, route, str(status))
    who = {"agency": caller.agency, "key_id": caller.key_id} if caller else {}
    if caller or status >= 400:  # Probes and the console's files would drown the rest.
        logger.info(route, extra={"status": status, "ms": round(seconds * 1e3, 2), **who})
    return response
