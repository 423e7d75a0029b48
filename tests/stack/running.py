"""`weighbridge serve` as a real process."""

import os
import re
import signal
import subprocess
from contextlib import closing, contextmanager, suppress

import httpx2
import psutil

from tests.support import WEIGHBRIDGE, eventually
from weighbridge.configuration import Configuration
from weighbridge.storage import keys
from weighbridge.storage.database import Database, database_url

WAIT = {"Prefer": "wait=60"}


class Stack:
    def __init__(self, process, log):
        self.process, self._log = process, log
        eventually(lambda: "lab-1" in self.log or process.poll() is not None)
        assert process.poll() is None, self.log
        self.address = re.search(r"http://[\d.:]+", self.log)[0]
        self.key = re.search(r"wb_\w+", self.log)[0]
        headers = {"Authorization": f"Bearer {self.key}"}
        self.http = httpx2.Client(
            base_url=self.address, headers=headers, timeout=90, trust_env=False
        )

    @property
    def log(self):
        return self._log.read_text()

    def child(self, word):
        for each in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if word in " ".join(each.cmdline()):
                    return each
        return None

    @contextmanager
    def assessments_held_up(self):
        [worker] = self.child("weighbridge.assessments").children()
        worker.suspend()
        try:
            yield worker
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.resume()

    def admin_key_of(self, agency):
        with closing(Database(database_url(Configuration(self._log.parent / "data")))) as database:
            return keys.create(database, agency, "admin").key

    def send(self, case, id, kind, **data):
        response = self.http.post(
            f"/v1/cases/{case}/events", json={"id": id, "type": kind, "data": data}
        )
        assert response.status_code == 202, response.text
        return response

    def assessed(self, response):
        """The assessment that an accepted event leads to."""
        result = self.http.get(response.headers["Location"], headers=WAIT)
        assert result.status_code == 200, self.log
        return result.json()

    def paste_the_demo_commands(self):
        look, record = re.findall(r"curl .*", self.log)
        return [subprocess.check_output(each, shell=True) for each in (look, record, look)]


@contextmanager
def serving(directory, command=WEIGHBRIDGE, stop=signal.SIGINT, **environment):
    """Run the stack, then stop it and check that nothing is left."""
    directory.mkdir(parents=True, exist_ok=True)
    log = directory / "serve.log"
    arguments = [command, "serve", "--demo", "--port", "0", "--data-dir", directory / "data"]
    with log.open("w") as output:
        process = subprocess.Popen(
            arguments, stdout=output, stderr=output, cwd=directory, env=os.environ | environment
        )
    try:
        stack = Stack(process, log)
        with stack.http:
            yield stack
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait(60) == (-stop if stop == signal.SIGKILL else 0)
        eventually(lambda: not any(map(_is_alive, family)), 60)
    finally:
        process.terminate()
        process.wait(60)


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
