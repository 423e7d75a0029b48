"""HTTP servers on loopback for tests to send to, and a courier in a thread."""

import asyncio
import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiohttp.abc import AbstractResolver

from weighbridge.workers.courier import Courier


class Receiver(ThreadingHTTPServer):
    """Keeps what it is sent, and answers by `respond`, which is a status or a function."""

    request_queue_size = 1024

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.respond, self.closing = [], 204, threading.Event()
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/hook"
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def events(self):
        return [json.loads(body) for _, body in self.requests]

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((dict(self.headers), body))
        respond = self.server.respond
        with suppress(OSError):
            respond(self) if callable(respond) else self.answer(respond)

    do_GET = do_POST  # noqa: N815

    def answer(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class LoopbackResolver(AbstractResolver):
    """Every name is 127.0.0.1, so no test can reach anything else."""

    async def resolve(self, host, port=0, family=socket.AF_INET):
        flags = socket.AI_NUMERICHOST
        return [
            {
                "hostname": host,
                "host": "127.0.0.1",
                "port": port,
                "family": socket.AF_INET,
                "proto": 0,
                "flags": flags,
            }
        ]

    async def close(self):
        pass


@contextmanager
def running_courier(runtime):
    courier = Courier(runtime, LoopbackResolver())
    thread = threading.Thread(target=asyncio.run, args=(courier.run(),))
    thread.start()
    try:
        yield courier
    finally:
        courier.stop()
        thread.join()
