"""Calls a running service, for the commands that need one."""

import os
import time
from typing import Any

import httpx

from services.errors import InputError
from services.settings import Settings


def call(
    url: str, method: str, path: str, options: dict[str, Any], content: bytes | None = None
) -> httpx.Response:
    """Return the final answer, after any polling. A refusal is raised."""
    # Not an option: other users of the machine can read a command line.
    key = os.environ.get("WEIGHBRIDGE_KEY", "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError("Set WEIGHBRIDGE_KEY to an API key or a token.")
    headers = {"Authorization": f"Bearer {key}", "Prefer": "wait=30"}
    query = {name: value for name, value in options.items() if value is not None}
    try:
        with httpx.Client(
            base_url=url, headers=headers, timeout=60, verify=Settings.from_environment().tls()
        ) as client:
            response = client.request(method, path, params=query, content=content)
            while response.status_code == 202:
                time.sleep(0.2)
                response = client.get(response.url.join(response.headers["Location"]))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"No answer from {url}: {error}. It is safe to run this again.") from None
    if response.headers.get("Content-Type") == "application/problem+json":
        problem = response.json()
        faults = [each["detail"] for each in problem.get("errors", ()) if "pointer" in each]
        raise InputError("\n".join(faults) if len(faults) > 1 else problem["detail"])
    if (response.status_code, response.headers.get("Content-Type")) != (200, "application/json"):
        raise InputError(f"{url} answered {response.status_code}. Is it a Weighbridge service?")
    return response
