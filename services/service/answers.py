"""A worker's side of a job: running it under a lease, by calling the library."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import msgspec

from weighbridge.analysis.answers import answer, triage_cases
from weighbridge.authoring.modules import expand
from weighbridge.disclosure.bundle import restore_case
from weighbridge.disclosure.report import render_report
from weighbridge.domain.bundles import FORMAT_VERSION, Bundle, BundledEvent
from weighbridge.domain.documents import ModelFile, Pin
from weighbridge.domain.events import timestamp
from weighbridge.domain.operations import ASSESS, OPERATIONS, Progress, TriageQuery
from weighbridge.domain.plans import SkippedCase, TriageItem
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import to_json
from weighbridge.domain.snapshot import Position, Snapshot, WhatIf
from weighbridge.domain.trail import principals_in
from weighbridge.errors import InputError, TooLargeError, preserve
from weighbridge.formats.model_files import Base
from weighbridge.library.model import Model
from weighbridge.messages import say
from weighbridge.schemas.requests import CaseFilter
from weighbridge.service.jobs import (
    AnyJob,
    BundleJob,
    Categories,
    CategoriesJob,
    CheckJob,
    ComparisonJob,
    DerivationJob,
    ExportJob,
    File,
    QuestionJob,
    ReportJob,
    TriageJob,
    answer_key,
    request_of,
    wake_the_next,
)
from weighbridge.service.publication import snapshot_at
from weighbridge.service.revisions import load_model
from weighbridge.service.runtime import Runtime
from weighbridge.storage import assessments, jobs, models, people
from weighbridge.storage.cases import case_listing, find_case
from weighbridge.storage.database import OUTAGES, Database
from weighbridge.storage.events import events_between
from weighbridge.storage.jobs import JobRecord
from weighbridge.storage.leases import meanwhile

MOST_TRIES = 3
HEARTBEAT = 0.25
MOST_CASES = 50_000
_JSON = "application/json"

logger = logging.getLogger(__name__)


class _CancelledError(Exception):
    pass


def run_job(runtime: Runtime, job_id: int, attempts: int) -> None:
    database = runtime.database
    with jobs.BACKLOG.attempt(database, job_id, attempts) as claimed:
        with database.read() as connection:
            record = jobs.job_by_id(connection, job_id) if claimed else None
        if record is None:
            return
        refusal = None
        with suppress(_CancelledError), _heartbeat(database, job_id) as progress:
            refusal = _attempt(runtime, record, progress)
        with database.write(durable=False) as connection:
            if not (is_wanted := jobs.update_job(connection, job_id, due_at=None, refusal=refusal)):
                jobs.remove_job(connection, job_id)
    if record.token and is_wanted:
        runtime.announcements.announce(record.token)
    elif record.token:  # It was cancelled in its last moments.
        runtime.cache.delete(answer_key(record.token))
    wake_the_next(runtime, record)


def _attempt(
    runtime: Runtime, record: JobRecord, progress: Progress
) -> Mapping[str, object] | None:
    """Store its answer, or else return its refusal."""
    try:
        if record.attempts > MOST_TRIES:
            raise InputError(f"The job ran out of time or memory {MOST_TRIES} times. Ask for less.")
        if record.token and (job := request_of(record)):
            file = _Worker(runtime.database, record.caller, progress).do(job)
            runtime.cache.set(answer_key(record.token), msgspec.msgpack.encode(file), jobs.KEPT_FOR)
    except (_CancelledError, *OUTAGES):
        raise
    except InputError as error:
        return preserve(error)
    except Exception as error:
        logger.exception("A job failed.")
        return {"failure": f"The job failed with {type(error).__name__}."}
    return None


@contextmanager
def _heartbeat(database: Database, job_id: int) -> Iterator[Progress]:
    """A thread does the writing, so that reporting progress costs the job almost nothing."""
    cancelled, done, paused_at = threading.Event(), 0.0, 0.0

    def report(share: float) -> None:
        nonlocal done, paused_at
        done = share
        # A loop of short NumPy calls wins the interpreter's lock back each time, and would starve
        # the heartbeat.
        if time.monotonic() - paused_at > 0.01:
            time.sleep(0.0001)
            paused_at = time.monotonic()
        if cancelled.is_set():
            raise _CancelledError

    def beat() -> None:
        with database.write(durable=False) as connection:
            if not jobs.update_job(connection, job_id, progress=done):
                cancelled.set()

    with meanwhile(beat, HEARTBEAT):
        yield report


class _Worker:
    def __init__(self, database: Database, caller: Caller, progress: Progress) -> None:
        self._database, self._caller, self._progress = database, caller, progress

    def do(self, job: AnyJob) -> File:
        match job:
            case QuestionJob():
                found = answer(
                    OPERATIONS[job.operation], self._snapshot(job.at), job.query, self._progress
                )
                return _about(
                    job.at,
                    _JSON,
                    to_json(found.replace(origin=job.origin) if job.origin else found),
                )
            case BundleJob():
                return _about(
                    job.at, _JSON, to_json(self._bundle(job.at, job.withhold)), ".bundle.json"
                )
            case ReportJob():
                return _about(job.at, "text/html; charset=utf-8", self._report(job), ".html")
            case TriageJob():
                return self._triage(job.query)
            case ExportJob():
                return self._export(job)
            case CheckJob():
                return File(_JSON, to_json(self._model(job.pin).check(job.hypothesis)))
            case CategoriesJob():
                indicators = expand(self._document(job.pin)).get("indicators", ())
                named = {each["id"]: each["category"] for each in indicators if "category" in each}
                return File(_JSON, to_json(Categories(named)))
            case DerivationJob():
                return File(
                    _JSON,
                    to_json(self._model(job.pin).derive(job.hypotheses, job.indicators).to_dict()),
                )
            case ComparisonJob():
                network, framework = self._model(job.pin), self._model(job.framework)
                return File(_JSON, to_json(network.compare(framework, progress=self._progress)))

    def _document(self, pin: Pin) -> ModelFile:
        with self._database.read() as connection:
            return models.document(connection, self._caller.agency, pin)

    def _model(self, pin: Pin) -> Model:
        model = Model.of(self._document(pin))
        with self._database.read() as connection:
            model.compiled = load_model(connection, self._caller.agency, pin)
        return model

    def _snapshot(self, at: Position) -> Snapshot:
        with self._database.read() as connection:
            return snapshot_at(connection, find_case(connection, self._caller, at.case), at.version)

    def _export(self, job: ExportJob) -> File:
        pin, document = job.pin, self._document(job.pin)
        if job.as_network and document["kind"] != "network":
            model = self._model(pin).as_network()
        else:
            model = Model.of(document, Base(pin.revision, pin.digest))
        export = model.export(job.format)
        return File(export.content_type, export.content, f"{pin.name}-{pin.revision}.{job.format}")

    def _triage(self, query: TriageQuery) -> File:
        wanted = CaseFilter(limit=MOST_CASES + 1, status="open", model=query.model)
        cases = case_listing(self._database, self._caller, wanted, with_summary=False).items
        if len(cases) > MOST_CASES:
            raise TooLargeError(say("too-many-cases", most=MOST_CASES))
        places = {
            case.name: Position(case.name, case.version, case.head) for case in reversed(cases)
        }
        found = triage_cases(
            {name: partial(self._snapshot, at) for name, at in places.items()},
            query,
            self._progress,
        )
        entries: list[TriageItem | SkippedCase] = [*found.items, *found.skipped]
        for each in entries:
            each.version = places[each.case].version
        return File(_JSON, to_json(found), shown=[(each.case, None) for each in entries])

    def _bundle(self, at: Position, withhold: Sequence[str]) -> Bundle:
        """`withhold` has fields such as `note`, or fields of one event, such as `7:note`."""
        with self._database.read() as connection:
            case = find_case(connection, self._caller, at.case)
            stored = events_between(connection, case, 1, at.version)
            published = assessments.stored_at(connection, case, at.version)
        events = [BundledEvent.withholding(each, withhold) for each in stored]
        held = {f"{event.version}:{field}" for event in events for field in event.withheld}
        for number, field in (
            name.split(":") for name in withhold if ":" in name and name not in held
        ):
            problem = (
                f"Version {number} has no `{field}`. The number is an event's version, not its id."
            )
            raise InputError(problem, "withhold")
        if published:
            assessment = msgspec.json.decode(published)
        else:
            assessment = (
                answer(ASSESS, self._snapshot(at), WhatIf()).replace(origin="recomputed").to_dict()
            )
        assessment.get("conflict", {}).pop("findings", None)  # They repeat free text.
        pins = {Pin(**event.resolved["pin"]) for event in events if "pin" in event.resolved}
        return Bundle(
            format="weighbridge-bundle",
            format_version=FORMAT_VERSION,
            exported_at=timestamp(),
            agency=case.agency,
            case=at.case,
            version=at.version,
            head=events[-1].hash,
            models={pin.digest: dict(self._document(pin)) for pin in sorted(pins)},
            events=events,
            assessment=assessment,
        )

    def _report(self, job: ReportJob) -> bytes:
        bundle = self._bundle(job.at, job.withhold)
        # Whoever withholds who did the work must not find those names in the ledger.
        hides_names = any(each.endswith("performed_by") for each in job.withhold)
        with self._database.read() as connection:
            named = set() if hides_names else principals_in(bundle.events)
            names = people.names(connection, self._caller.agency, named)
        return render_report(restore_case(bundle), bundle, job.propositions, self._progress, names)


def _about(at: Position, content_type: str, content: bytes, suffix: str = "") -> File:
    name = suffix and f"{at.case}-{at.version}{suffix}"
    return File(content_type, content, name, [(at.case, at.version)])
