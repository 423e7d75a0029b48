"""PostgreSQL, PgBouncer and Redis of our own, each on a private unix socket."""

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
from psycopg.conninfo import conninfo_to_dict
from redis import RedisError

from tests.economies import SCRATCH
from tests.support import eventually, require
from weighbridge.storage.cache import connect


class Postgres:
    def __init__(self, directory, *, durable):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        self._bin = Path(require(found[-1], "PostgreSQL")).parent
        self.directory, self._durable, self.process = directory, durable, None
        self.port, self._settings = 5432, ["--listen_addresses="]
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
            [program, *command[1:]], cwd=self.directory, **quiet, **self.as_owner
        )

    def url(self, name="postgres"):
        return f"postgresql://weighbridge@/{name}?host={self.directory}&port={self.port}"

    def listen_on_loopback(self, certificate):
        """Call this before `start`. TLS is offered, and clear text accepted too."""
        key = self.directory / "server.pem"
        certificate.private_key_and_cert_chain_pem.write_to_path(key)
        key.chmod(0o600)
        os.chown(key, self.as_owner.get("user", -1), -1)
        self.port = free_port()
        self._settings = ["--listen_addresses=127.0.0.1", f"--port={self.port}"]
        files = f"ssl_cert_file = '{key}'\nssl_key_file = '{key}'"
        with (self.directory / "data/postgresql.conf").open("a") as settings:
            settings.write(f"ssl = on\n{files}\n")

    def start(self):
        def answers():
            if self.process is None or self.process.poll() is not None:
                settings = (*self._settings, f"--fsync={self._durable}")
                self.process = self._run("postgres", "-D", "data", "-k", self.directory, *settings)
            return _answers(self.url())

        eventually(answers)

    def kill(self):
        kill_family(self.process)

    @contextmanager
    def new_database(self, template="template1"):
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield self.url(name)
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement):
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
def postgres_server(*, durable=False, certificate=None):
    with tempfile.TemporaryDirectory(dir=SCRATCH) as directory:
        server = Postgres(Path(directory), durable=durable)
        if certificate:
            server.listen_on_loopback(certificate)
        server.start()
        try:
            yield server
        finally:
            server.process.send_signal(signal.SIGQUIT)
            server.process.wait()


@contextmanager
def pgbouncer(postgres, url, *, pool_size):
    """The URL of the same database through PgBouncer, in transaction mode."""
    found = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    program, name = require(found, "PgBouncer"), conninfo_to_dict(url)["dbname"]
    with tempfile.TemporaryDirectory(dir=SCRATCH) as directory:
        os.chown(directory, postgres.as_owner.get("user", -1), -1)
        settings = Path(directory, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n{name} = host={postgres.directory} user=weighbridge\n"
            f"[pgbouncer]\nunix_socket_dir = {directory}\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n"
            "server_round_robin = 1\nquery_wait_timeout = 20\n"
        )
        settings.chmod(0o644)
        pooled = f"postgresql://weighbridge@/{name}?host={directory}&port=6432"
        process = subprocess.Popen([program, "--quiet", settings], **postgres.as_owner)
        try:
            eventually(lambda: _answers(pooled))
            yield pooled
        finally:
            kill_family(process)


def _answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True


@contextmanager
def redis_server():
    with tempfile.TemporaryDirectory(dir=SCRATCH) as directory:
        server = Redis(directory)
        server.start()
        try:
            yield server
        finally:
            server.kill()
