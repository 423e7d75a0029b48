"""The real stack, and the harm that can be done to it. Each fault returns once it is over."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from tests.stack.servers import family_of, free_port, kill_family
from tests.support import ROOT, WEIGHBRIDGE, eventually
from weighbridge.configuration import Configuration
from weighbridge.workers.broker import runtime_for


class Rig:
    def __init__(self, directory, redis, postgres):
        self.redis, self.postgres, self.log = redis, postgres, directory / "serve.log"
        url = postgres.url() if postgres else f"sqlite:///{directory}/weighbridge.db"
        self.runtime = runtime_for(Configuration(directory, url, redis.url))
        port = free_port()
        self.address = f"http://127.0.0.1:{port}"
        self._command = [WEIGHBRIDGE, "serve", "--port", str(port), "--data-dir", directory]
        self._environment = os.environ | {
            "WEIGHBRIDGE_DATABASE_URL": url,
            "WEIGHBRIDGE_REDIS_URL": redis.url,
            "WEIGHBRIDGE_WEBHOOK_ALLOW": "127.0.0.1/32",
            "PYTHONPATH": os.pathsep.join(map(str, (Path(__file__).parent / "poison", ROOT))),
        }

    def start(self):
        def is_ready():
            assert self.process.poll() is None, self.log.read_text()[-2_000:]
            with suppress(httpx2.TransportError):
                return httpx2.get(f"{self.address}/readyz", trust_env=False).status_code == 200

        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment
            )
        eventually(is_ready)

    def close(self):
        kill_family(self.process)
        self.runtime.database.close()

    def faults(self):
        """Each takes a source of chance, and a function to call while it lasts."""
        faults = {
            "a pool child": lambda random, _: self._kill_a_child(random, "assessments"),
            "a worker": lambda *_: self._kill("assessments"),
            "an API process": lambda random, _: self._kill_a_child(random, "gunicorn"),
            "the API": lambda *_: self._kill("gunicorn"),
            "the courier": lambda *_: self._kill("courier"),
            "the scheduler": lambda *_: self._kill("weighbridge.workers.application"),
            "everything": self._kill_everything,
            "Redis down": lambda _, meanwhile: _bounce([self.redis], meanwhile),
            "Redis emptied": lambda *_: self.runtime.cache.redis.flushall(),
            "a full disk": self._fill_the_disk,
        }
        if self.postgres:
            faults["PostgreSQL down"] = lambda _, meanwhile: _bounce([self.postgres], meanwhile)
        return faults

    def _find(self, word):
        def look():
            with suppress(psutil.Error):
                children = psutil.Process(self.process.pid).children()
                return next((c for c in children if word in " ".join(c.cmdline())), None)

        return eventually(look)

    def _kill(self, word):
        for each in family_of(self._find(word)):
            with suppress(psutil.NoSuchProcess):
                each.kill()

    def _kill_a_child(self, random, word):
        choice, children = random.random(), eventually(self._find(word).children)
        with suppress(psutil.NoSuchProcess):  # The poison may have been quicker.
            children[int(choice * len(children))].kill()

    def _kill_everything(self, _, meanwhile):
        kill_family(self.process)
        _bounce([each for each in (self.redis, self.postgres) if each], meanwhile)
        self.start()

    def _fill_the_disk(self, _, meanwhile):
        """With a file size limit of 0, the kernel refuses every write that a process makes."""
        writer = self.postgres.process if self.postgres else self.process

        def limit(size):
            # Twice, for any child that was being started the first time.
            for each in (each for _ in range(2) for each in family_of(writer)):
                command = ["prlimit", f"--pid={each.pid}", f"--fsize={size}:"]
                owner = self.postgres.as_owner if self.postgres else {}
                subprocess.run(command, stderr=subprocess.DEVNULL, **owner)

        limit(0)
        meanwhile()
        limit("unlimited")
        if self.postgres:  # It stops itself when it cannot write its log.
            time.sleep(0.1)
            self.postgres.start()


def _bounce(servers, meanwhile):
    for server in servers:
        server.kill()
    meanwhile()
    for server in servers:
        server.start()
