"""The process that sends webhooks. Any number may run."""

import asyncio
import signal

from services import logs
from services.notifications.courier import Courier
from services.runtime import Runtime
from services.settings import Settings

if __name__ == "__main__":
    settings = Settings.from_environment()
    logs.configure(settings.log_level)
    courier = Courier(Runtime.from_settings(settings))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: courier.stop())
    asyncio.run(courier.run())
