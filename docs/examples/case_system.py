"""A small case system that sends a lab's results to Weighbridge and keeps the latest assessment.

    export WEIGHBRIDGE_URL=http://127.0.0.1:8000 WEIGHBRIDGE_KEY=...
    python case_system.py set-up 9000        # a mapping, a case and a subscription
    python case_system.py listen 9000        # receives webhooks until Ctrl-C
    python case_system.py report R-1 NET-CONN Found

It keeps its webhook secret and each case's assessment in the current directory.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import httpx
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

CASE, LAB = "2027-0142", "urn:example:digital-lab"
SECRET = Path("webhook-secret")
WORDS = {"Found": "yes", "Not found": "no", "Unreadable": None}
MAPPING = {
    "sender": LAB,
    "tests": [
        {"code": "NET-CONN", "model": "file-sharing", "node": "E13", "results": WORDS},
        {"code": "MTIME", "model": "file-sharing", "node": "E1", "results": WORDS},
        {"code": "CLIENT", "model": "file-sharing", "node": "E4", "results": WORDS},
    ],
}


def call(method: str, path: str, body: Any, content_type: str = "application/json") -> Any:
    url = os.environ["WEIGHBRIDGE_URL"] + path
    key = os.environ["WEIGHBRIDGE_KEY"]
    headers = {"Authorization": f"Bearer {key}", "Content-Type": content_type}
    response = httpx.request(method, url, json=body, headers=headers, timeout=30)
    if response.is_error:
        sys.exit(response.json()["detail"])
    return response.json()


def set_up(port: str) -> None:
    call("PUT", "/v1/mappings/digital-lab", MAPPING)
    call("POST", "/v1/cases", {"id": CASE, "model": "file-sharing", "reference": "12345/27"})
    wanted = {"url": f"http://127.0.0.1:{port}/", "case": CASE, "types": ["assessment.updated"]}
    SECRET.touch(mode=0o600)
    SECRET.write_text(call("POST", "/v1/subscriptions", wanted)["secret"])


def report(reference: str, code: str, result: str) -> None:
    """The id comes from the lab's own records, so it is safe to send this again after any error."""
    event = {
        "specversion": "1.0",
        "source": LAB,
        "id": f"{reference}/{code}",
        "type": "finding.recorded",
        "subject": CASE,
        "data": {"code": code, "result": result},
    }
    print(call("POST", "/v1/events", event, "application/cloudevents+json")["version"])


def keep(assessment: dict[str, Any]) -> None:
    """Deliveries may repeat or arrive out of order, so only a higher version replaces ours."""
    record = Path(f"{assessment['case']}.json")
    if not record.exists() or json.loads(record.read_text())["version"] < assessment["version"]:
        draft = record.with_suffix(".new")
        draft.write_text(json.dumps(assessment, indent=2))
        draft.replace(record)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            event = Webhook(SECRET.read_text()).verify(body, dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        if event["type"] == "assessment.updated":
            keep(event["data"])
        elif event["type"] == "case.erased":
            Path(f"{event['data']['case']}.json").unlink(missing_ok=True)
        # Answer only once it is kept: anything but a 2xx is sent again.
        self.send_response(204)
        self.end_headers()


def listen(port: str) -> None:
    HTTPServer(("127.0.0.1", int(port)), Receiver).serve_forever()


if __name__ == "__main__":
    {"set-up": set_up, "listen": listen, "report": report}[sys.argv[1]](*sys.argv[2:])
