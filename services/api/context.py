"""What a route can reach: the process's runtime, and the caller."""

from flask import current_app, g

from services.access.reads import Shown
from services.access.roles import Caller
from services.access.shares import Shares
from services.runtime import Runtime
from services.storage.news import News


def runtime() -> Runtime:
    found: Runtime = current_app.extensions["runtime"]
    return found


def news() -> News:
    found: News = current_app.extensions["news"]
    return found


def shares() -> Shares:
    found: Shares = current_app.extensions["shares"]
    return found


def note_read(what: str, *shown: Shown) -> None:
    """Log that the caller is about to be shown these versions of these cases."""
    current_app.extensions["reads"].note(caller(), what, shown)


def caller() -> Caller:
    found: Caller = g.caller
    return found
