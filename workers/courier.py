"""The process that sends webhooks: `python -m workers.courier`. Any number may run."""

import asyncio
import resource
import signal

from services.notifications.courier import MOST_IN_FLIGHT, Courier
from services.runtime import Runtime
from services.settings import Settings

if __name__ == "__main__":
    # Each request is a socket, and the usual soft limit is 1,024 open files.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(soft, 4 * MOST_IN_FLIGHT)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard > 0 else wanted, hard))

    courier = Courier(Runtime.from_settings(Settings.from_environment()))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: courier.stop())
    asyncio.run(courier.run())
