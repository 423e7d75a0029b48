"""fakeredis on a unix socket, where there is no Redis: `python -m weighbridge.cli.fake_redis PATH`.

It is never put on a TCP port, because it does not enforce passwords.
"""

import select
import socket
import sys
from itertools import count
from pathlib import Path
from typing import Any

from fakeredis import TcpFakeServer


class _Client(socket.socket):
    """fakeredis wants a host and a port for each end, and a different pair for each client."""

    number: int

    def getsockname(self) -> tuple[str, int]:
        return "local", 0

    def getpeername(self) -> tuple[str, int]:
        return "local", self.number

    def sendall(self, data: Any, flags: int = 0) -> None:
        # fakeredis makes the socket non-blocking, which would cut a large reply short.
        unsent = memoryview(data)
        while unsent:
            select.select([], [self], [])
            unsent = unsent[self.send(unsent, flags) :]


class UnixFakeServer(TcpFakeServer):
    address_family = socket.AF_UNIX
    request_queue_size = 128
    _numbers = count(1)

    def get_request(self) -> tuple[_Client, tuple[str, int]]:
        client = _Client(fileno=self.socket.accept()[0].detach())
        client.number = next(self._numbers)
        return client, client.getpeername()


if __name__ == "__main__":
    path: Any = sys.argv[1]
    Path(path).unlink(missing_ok=True)
    UnixFakeServer(path).serve_forever()
