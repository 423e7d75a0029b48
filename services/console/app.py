"""The application that is served: the API, with the console's pages."""

from flask import Flask, redirect

from services.api.app import create_app as create_api
from services.runtime import Runtime


def create_app(runtime: Runtime | None = None) -> Flask:
    app = create_api(runtime)
    app.add_url_rule("/", "home", lambda: redirect("/docs/"))
    return app
