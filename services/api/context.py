"""What a route can reach: the process's runtime, and the caller."""

from flask import current_app, g

from services.access.roles import Caller
from services.runtime import Runtime
from services.storage.news import News


def runtime() -> Runtime:
    found: Runtime = current_app.extensions["runtime"]
    return found


def news() -> News:
    found: News = current_app.extensions["news"]
    return found


def caller() -> Caller:
    found: Caller = g.caller
    return found
