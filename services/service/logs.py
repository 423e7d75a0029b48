"""Logs: a JSON object a line, with the request's id, and no case content or secret."""

import logging
import re
import sys
import threading
import traceback
from contextvars import ContextVar
from logging.config import dictConfig
from typing import Any

from pythonjsonlogger.msgspec import MsgspecFormatter

from weighbridge.domain.shapes import Document

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
# Libraries word their own messages, and may quote a header or a URL.
_SECRET = re.compile(r"\b(wb_|whsec_|eyJ)[\w+/=.-]+|(?<=://)[^/@\s]+(?=@)|(?<=\?)\S+=\S+")


class Formatter(MsgspecFormatter):
    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger", "exc_info": "error"}
        super().__init__(["levelname", "name", "message"], rename_fields=names, timestamp="time")

    def formatException(self, exc_info: Any) -> str:  # noqa: N802
        """Its kind and its place. Its message may quote a finding."""
        error, lines = exc_info[1], list[str]()
        while error is not None and len(lines) < 200:
            frames = traceback.walk_tb(error.__traceback__)
            lines += [
                type(error).__qualname__,
                *(f"  {f.f_code.co_filename}:{line} in {f.f_code.co_name}" for f, line in frames),
            ]
            error = error.__cause__ or error.__context__
        return "\n".join(lines)

    def process_log_record(self, log_data: Document) -> Document:
        log_data.pop("data", None)  # Celery puts a task's arguments and error here.
        log_data["message"] = _SECRET.sub("[hidden]", log_data["message"])
        return {**log_data, "request_id": request_id.get()}


def configure(level: str) -> None:
    """Libraries say only what is wrong."""
    ours = {"level": level.upper()}
    # These would otherwise write plain text, past the root.
    apart = {"handlers": ["stderr"], "propagate": False}
    logging.captureWarnings(True)
    sys.excepthook = lambda *error: logging.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda error: logging.critical(
        "A thread failed.", exc_info=error.exc_value
    )
    dictConfig(
        {
            "version": 1,
            "disable_existing_loggers": False,
            "formatters": {"json": {"()": Formatter}},
            "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
            "root": {"level": "WARNING", "handlers": ["stderr"]},
            "loggers": {
                "weighbridge": ours,
                "gunicorn.error": apart,
                "multiprocessing": apart,
            },
        }
    )
