"""The `serve` command: the whole stack on one machine, and the example that `--demo` loads."""

import fcntl
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from importlib.resources import files
from itertools import count
from pathlib import Path
from types import FrameType
from typing import Any

import click
from redis import RedisError

from weighbridge.cli import processes
from weighbridge.cli.processes import Child, Supervisor
from weighbridge.configuration import Configuration
from weighbridge.engine.propagator import compile_loops
from weighbridge.errors import InputError, NotFoundError
from weighbridge.schemas.requests import UploadOptions
from weighbridge.service import ledger
from weighbridge.service.runtime import Runtime, submit_upload
from weighbridge.storage import cases, keys, uploads
from weighbridge.storage.backup import upgrade
from weighbridge.storage.cache import Cache, connect
from weighbridge.storage.database import Database, database_url, make_private
from weighbridge.vocabulary import QUEUES
from weighbridge.workers.tasks import TASKS

AGENCY = "demo"
MODEL = "file-sharing"


def load_demo(database: Database, cache: Cache, configuration: Configuration) -> tuple[str, str]:
    """Return a new admin key, and the case's id. Loading it again only adds a key."""
    key = keys.create(database, AGENCY, "admin", principal="demo").key
    caller = keys.authenticate(database, key)
    assert caller is not None
    with suppress(NotFoundError), database.read() as connection:
        names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
        case = next(n for n in names if not cases.find_erasure(connection, caller, n))
        cases.find_case(connection, caller, case)
        return key, case

    def work_at_once(task: str, *arguments: Any) -> None:
        TASKS[task](runtime, *arguments)

    runtime = Runtime(database, cache, work_at_once, configuration)
    content = (files("weighbridge") / "examples" / f"{MODEL}.json").read_bytes()
    submit_upload(runtime, caller, uploads.MODEL, MODEL, content, UploadOptions())
    ledger.open_case(runtime, caller, case, {"model": MODEL, "title": "Who first shared the film?"})
    return key, case


def instructions(address: str, key: str, case: str) -> str:
    curl = f"curl -s -H 'Authorization: Bearer {key}'"
    url = f"{address}/v1/cases/{case}"
    event = '{"id": "lab-1", "type": "finding.recorded", "data": {"node": "E13", "state": "yes"}}'
    return (
        f"\nThe demo case is loaded; its probabilities are illustrative. Your key:\n\n  {key}\n\n"
        # A fragment reaches neither the server's log nor a Referer header.
        f"Open it in the console:\n\n  {address}/#/cases/{case}?key={key}\n\n"
        "Or see where it stands from here:\n\n"
        f"  {curl} -H 'Prefer: wait=30' {url}/assessment\n\n"
        "Record the result of the advised test, then look again:\n\n"
        f"  {curl} -H 'Content-Type: application/json' -d '{event}' {url}/events\n"
    )


_REDIS = "Redis server"
# A unix socket's path may have about a hundred bytes, and kombu does not unescape its URL.
_USABLE_SOCKET = re.compile(r"[\w/.-]{1,100}", re.ASCII)


def serve(*, host: str, port: int, data_dir: Path | None, demo: bool) -> None:
    os.umask(0o077)
    processes.allow_many_sockets()
    configuration = Configuration.from_environment(data_dir)
    configuration.tls()  # A bad CA file should stop the start, not each child.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, _stop)
    with ExitStack() as stack:
        _lock(stack, configuration.data_dir)
        listener = stack.enter_context(listen(host, port))
        url = database_url(configuration)
        database = stack.enter_context(closing(Database(url)))
        upgrade(database)

        redis = (
            _private_redis(stack, configuration)
            if configuration.configured_redis_url is None
            else None
        )
        if redis:
            configuration = replace(
                configuration, configured_redis_url=f"unix://{redis.command[-1]}"
            )
        environment = {
            # A line for each request would scroll the demo's link away.
            **({"WEIGHBRIDGE_LOG_LEVEL": "warning"} if demo else {}),
            **os.environ,
            "WEIGHBRIDGE_DATA_DIR": str(configuration.data_dir),
            "WEIGHBRIDGE_DATABASE_URL": url.render_as_string(hide_password=False),
            "WEIGHBRIDGE_REDIS_URL": configuration.redis_url,
            "WEIGHBRIDGE_CA_FILE": str(configuration.ca_file or ""),
        }
        supervisor = Supervisor(configuration.data_dir, environment)
        stack.callback(supervisor.stop, last=_REDIS)
        if redis:
            supervisor.add(redis)

        click.echo("Preparing the engine. The first time, this takes some seconds.", err=True)
        compile_loops()
        cache = Cache(connect(configuration.redis_url))
        _wait_for_redis(cache)
        loaded = load_demo(database, cache, configuration) if demo else None
        database.close()
        for child in _children(configuration, listener.fileno()):
            supervisor.add(child)

        address = f"http://{processes.address(host, listener.getsockname()[1])}"
        click.echo(f"Weighbridge is at {address}, with API docs at {address}/docs/")
        click.echo(f"Data is in {url.render_as_string()}. Ctrl-C stops it.")
        if loaded:
            click.echo(instructions(address, *loaded))
        while True:
            supervisor.tend()
            time.sleep(0.1)


def _stop(number: int, frame: FrameType | None) -> None:
    # A second Ctrl-C must not cut the clean-up short and leave children behind.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    sys.exit(0)


def _lock(stack: ExitStack, data_dir: Path) -> None:
    make_private(data_dir)
    try:
        lock = stack.enter_context((data_dir / "serve.lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"Another `weighbridge serve` is using {data_dir}.") from None


def listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so requests queue while the API restarts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen: {error.strerror}. Try another --port or --host."
        ) from None
    # gunicorn sets this only on sockets that it makes. Without it, each small answer on a
    # kept-alive connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _private_redis(stack: ExitStack, configuration: Configuration) -> Child:
    """The command's last argument is the socket."""
    path = configuration.redis_socket
    if not _USABLE_SOCKET.fullmatch(str(path)):
        shortcut = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))) / "data"
        shortcut.symlink_to(configuration.data_dir)
        path = shortcut / path.name
    if server := shutil.which("redis-server"):
        options = ("--port", "0", "--save", "", "--logfile", "redis.log", "--unixsocketperm", "700")
        return Child(_REDIS, (server, *options, "--unixsocket", str(path)))
    click.echo(
        "There is no WEIGHBRIDGE_REDIS_URL and no redis-server on PATH, so fakeredis stands in. "
        "It loses nothing, but is slower; install Redis for real use.",
        err=True,
    )
    return Child(_REDIS, (*processes.FAKE_REDIS, str(path)))


def _wait_for_redis(cache: Cache, seconds: float = 10) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            cache.redis.ping()
            return
        except RedisError as error:
            if time.monotonic() > deadline:
                click.echo(
                    f"Events will be stored, but wait for Redis to answer: {error}", err=True
                )
                return
        time.sleep(0.05)


def _children(configuration: Configuration, listener: int) -> list[Child]:
    return [
        Child("API", processes.api(f"fd://{listener}", grace=3), inherits=(listener,)),
        *(Child(f"worker for {name}", processes.worker(configuration, name)) for name in QUEUES),
        Child("scheduler", processes.SCHEDULER),
        Child("courier", processes.COURIER),
    ]
