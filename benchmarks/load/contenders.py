"""Starts each design on its own database and its own Redis, with the same process counts."""

import os
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, insert, literal, select

from benchmarks.load import rivals
from benchmarks.load.clients import Case, Clients, connected
from tests.stack.running import serving
from tests.stack.servers import Postgres, family_of, kill_family, redis_server
from tests.subjects import Subject
from tests.support import ROOT
from weighbridge.cli import processes
from weighbridge.cli.serve import listen
from weighbridge.configuration import Configuration
from weighbridge.service.runtime import Runtime
from weighbridge.storage import tables
from weighbridge.storage.database import Database
from weighbridge.workers.broker import runtime_for

CASES = 1_000


class Contender(NamedTuple):
    clients: Clients
    runtime: Runtime
    server: subprocess.Popen[bytes]

    def megabytes(self) -> float:
        """Of the service's Python processes, with shared pages counted once."""
        return float(sum(each.memory_full_info().pss for each in family_of(self.server))) / 2**20

    def kilobytes_an_event(self) -> float:
        """The whole database, for each event that got an assessment of its own."""
        size = "SELECT pg_database_size(current_database())"
        if self.runtime.database.is_sqlite:
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        with self.runtime.database.read() as connection:
            assessed = connection.scalar(select(func.count()).select_from(tables.assessments))
            return float(connection.exec_driver_sql(size).scalar_one() / assessed / 1024)


@asynccontextmanager
async def running(
    design: str, subject: Subject, postgres: Postgres | None
) -> AsyncIterator[Contender]:
    cases = [Case(f"{number}-0", subject) for number in range(CASES)]
    async with AsyncExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = f"sqlite:///{directory}/weighbridge.db"
        if postgres:
            database = stack.enter_context(postgres.new_database())
        settings = Configuration(directory, database, stack.enter_context(redis_server()).url)
        runtime = runtime_for(settings)
        stack.enter_context(closing(runtime.database))
        environment = {
            "WEIGHBRIDGE_DATABASE_URL": database,
            "WEIGHBRIDGE_REDIS_URL": settings.redis_url,
            "WEIGHBRIDGE_LOG_LEVEL": "info",
            "WEIGHBRIDGE_RATE_LIMIT": "100000",  # One agency stands for them all.
        }
        if design == "ours":
            service = stack.enter_context(serving(directory, **environment))
            clients = await stack.enter_async_context(
                connected(service.address, service.key, cases)
            )
            await set_up(clients, subject)
            yield Contender(clients, runtime, service.process)
            return

        with runtime.database.write() as connection:
            rivals.metadata.create_all(connection)
            connection.execute(insert(rivals.cases), [{"id": c.name, "version": 1} for c in cases])
        listener = stack.enter_context(listen("127.0.0.1", 0))
        environment |= {"DESIGN": design, "MODEL": str(subject.path), "PYTHONPATH": str(ROOT)}
        swaps = {
            "weighbridge.console.app:create_app()": "benchmarks.load.rivals:create_app()",
            "weighbridge.workers.worker": "benchmarks.load.rivals:celery",
        }
        api = processes.api(f"fd://{listener.fileno()}", grace=1)
        for command in (api, processes.worker(settings, "assessments")):
            server = subprocess.Popen(
                [swaps.get(word, word) for word in command],
                env=os.environ | environment | {"HYPOTHESIS": subject.hypothesis},
                pass_fds=[listener.fileno()],
                stderr=subprocess.DEVNULL,
            )
            stack.callback(kill_family, server)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield Contender(
            await stack.enter_async_context(connected(address, "none", cases)), runtime, server
        )


async def set_up(clients: Clients, subject: Subject) -> None:
    path = f"/v1/models/m?format={subject.path.suffix[1:]}"
    await clients.call("PUT", path, subject.path.read_bytes())
    for case in clients.cases:
        await open_case(clients, case, subject)


async def open_case(clients: Clients, case: Case, subject: Subject) -> None:
    opening = {"id": case.name, "model": "m", "hypothesis": subject.hypothesis}
    await clients.call("POST", "/v1/cases", opening)
    await clients.call("GET", f"{case.path}/assessment")


def stock(database: Database, copies: int) -> None:
    """Copy each working case under other ids, with its events and its latest assessment."""
    case = tables.cases.c
    working = case.name.like("%-0")
    for number in range(1, copies + 1):
        offset = literal(number * 10 * CASES)
        changed = {"id": case.id + offset, "name": case.name + str(number)}
        with database.write() as connection:
            for table in (tables.cases, tables.events, tables.assessments):
                if table is tables.cases:
                    source = select(*(changed.get(each.name, each) for each in table.c))
                else:
                    columns = (c + offset if c.name == "case_id" else c for c in table.c)
                    source = select(*columns).join_from(table, tables.cases)
                if table is tables.assessments:
                    source = source.where(table.c.version == case.assessed_version)
                source = source.where(working, case.id < 10 * CASES)
                connection.execute(insert(table).from_select(table.c.keys(), source))
