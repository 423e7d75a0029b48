"""What each kind of job does. Each takes the context, and then the job's arguments."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from services.access.roles import Caller
from services.cases.assessing import assess_snapshot
from services.cases.records import find_case
from services.cases.snapshot import Snapshot, take_snapshot
from services.formats.writing import WRITERS
from services.jobs.asking import File
from services.models import library
from services.models.revising import load_model
from services.reasoning.framework import deriving
from services.reasoning.framework.audit import audit
from services.reasoning.framework.exporting import as_network
from services.reasoning.model import Model
from services.reasoning.progress import Progress
from services.runtime import Runtime


class Context(NamedTuple):
    runtime: Runtime
    caller: Caller
    progress: Progress

    def model(self, pin: Sequence[Any]) -> Model:
        with self.runtime.database.read() as connection:
            return load_model(connection, self.caller.agency, library.Pin(*pin))

    def snapshot(self, at: Mapping[str, Any]) -> Snapshot:
        """`at` has the case, a version, its head, and what is supposed of it."""
        with self.runtime.database.read() as connection:
            case = find_case(connection, self.caller, at["case"])
            return take_snapshot(connection, case, at["version"], at["what_if"])


def _assess(context: Context, at: Mapping[str, Any], origin: str) -> Any:
    return assess_snapshot(context.snapshot(at), origin)


def _audit(context: Context, at: Mapping[str, Any]) -> Any:
    snapshot = context.snapshot(at)
    return snapshot.heading | audit(snapshot.model, snapshot.question, snapshot.findings)


def _export(context: Context, pin: Sequence[Any], file_format: str, flatten: bool) -> File:
    with context.runtime.database.read() as connection:
        document = library.document(connection, context.caller.agency, library.Pin(*pin))
    if flatten and document["kind"] != "network":
        document = as_network(context.model(pin))
    content_type, write = WRITERS[file_format]
    return File(content_type, write(document), f"{pin[0]}-{pin[1]}.{file_format}")


def _derive(
    context: Context, pin: Sequence[Any], hypotheses: Any = None, indicators: Any = None
) -> Any:
    return deriving.derive(context.model(pin), hypotheses, indicators)


def _compare(context: Context, network: Sequence[Any], framework: Sequence[Any]) -> Any:
    return deriving.compare(context.model(network), context.model(framework), context.progress)


KINDS: dict[str, Callable[..., Any]] = {
    "assess": _assess,
    "audit": _audit,
    "export": _export,
    "derive": _derive,
    "compare": _compare,
}
