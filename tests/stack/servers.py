"""PostgreSQL and Redis of our own, each on a private unix socket."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from redis import RedisError

from services.storage.cache import connect
from tests.support import eventually, require


class Postgres:
    def __init__(self, directory, *, durable):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        self._bin = Path(require(found[-1], "PostgreSQL")).parent
        self._directory, self._durable, self.process = directory, durable, None
        self.as_owner = {}
        if os.geteuid() == 0:  # PostgreSQL will not run as root.
            nobody = pwd.getpwnam("nobody")
            self.as_owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            shutil.chown(directory, nobody.pw_uid)
        options = ("-D", "data", "-U", "weighbridge", "-A", "trust", "-E", "UTF8", "--no-sync")
        assert self._run("initdb", *options).wait() == 0

    def _run(self, *command):
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        program = self._bin / command[0]
        return subprocess.Popen(
            [program, *command[1:]], cwd=self._directory, **quiet, **self.as_owner
        )

    def url(self, name="postgres"):
        return f"postgresql://weighbridge@/{name}?host={self._directory}"

    def start(self):
        def answers():
            if self.process is None or self.process.poll() is not None:
                settings = ("--listen_addresses=", f"--fsync={self._durable}")
                self.process = self._run("postgres", "-D", "data", "-k", self._directory, *settings)
            with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
                return True

        eventually(answers)

    def kill(self):
        kill_family(self.process)

    @contextmanager
    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name}")
        yield self.url(name)
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)


class Redis:
    def __init__(self, directory):
        self._directory, self.url = directory, f"unix://{directory}/redis.sock"

    def start(self):
        def answers():
            with suppress(RedisError), connect(self.url) as client:
                return client.ping()

        program = require(shutil.which("redis-server"), "redis-server")
        command = [program, "--port", "0", "--save", "", "--unixsocket", "redis.sock"]
        self.process = subprocess.Popen(command, cwd=self._directory, stdout=subprocess.DEVNULL)
        eventually(answers)

    def kill(self):
        kill_family(self.process)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def family_of(process):
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(process.pid)
        return [head, *head.children(recursive=True)]
    return []


def kill_family(process):
    if process.poll() is None:
        process.send_signal(signal.SIGSTOP)  # Or it could start another child meanwhile.
        for each in family_of(process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def postgres_server(*, durable=False):
    # A socket's path must be short, and another user must be able to reach it.
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        server = Postgres(Path(directory), durable=durable)
        server.start()
        try:
            yield server
        finally:
            server.process.send_signal(signal.SIGQUIT)
            server.process.wait()


@contextmanager
def redis_server():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        server = Redis(directory)
        server.start()
        try:
            yield server
        finally:
            server.kill()
