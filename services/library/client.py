"""A running service, from Python."""

import os
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import count
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, Unpack, cast
from uuid import uuid4

import httpx2
import msgspec
from standardwebhooks import Webhook, WebhookVerificationError

from weighbridge import __version__
from weighbridge.configuration import trusting
from weighbridge.domain.bundles import Bundle
from weighbridge.domain.changes import Change, CreatedSubscription, Feed
from weighbridge.domain.documents import (
    PropositionPair,
    Revision,
    RevisionWithDocument,
    StoredRevision,
)
from weighbridge.domain.events import (
    CaseFields,
    NewEvent,
    Receipt,
    RecordedFinding,
    StoredEvent,
)
from weighbridge.domain.lab_rows import MOST_RESULT_BYTES, ImportedRow, ImportOptions, ImportReport
from weighbridge.domain.operations import (
    ASSESS,
    Found,
    Operation,
    Progress,
    Query,
    TriageQuery,
    unwatched,
)
from weighbridge.domain.plans import Triage
from weighbridge.domain.problems import STATUSES_OF_REFUSALS, Problem
from weighbridge.domain.settings import Settings, states_of
from weighbridge.domain.shapes import Document, Items, Record, Slug, to_json
from weighbridge.domain.views import CaseDetails, CaseTest, ListedCase
from weighbridge.errors import (
    ClashError,
    ForbiddenError,
    InputError,
    NotFoundError,
    ServiceError,
    TooLargeError,
)
from weighbridge.formats.model_files import Base, format_of
from weighbridge.formats.text import FilePath, read_file
from weighbridge.library.base_case import BaseCase, Handle, Sent
from weighbridge.schemas.checks import NEW_CASE
from weighbridge.schemas.loader import checked, from_python, load
from weighbridge.vocabulary import ChangeType, ResultFormat
from weighbridge.wording import listed, quoted

if TYPE_CHECKING:
    from weighbridge.library.model import Model

Parsed = TypeVar("Parsed")
_Address = str | httpx2.URL
_Query = Mapping[str, Any] | None

_WAIT = 30
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30
_REFUSALS: Mapping[int, type[InputError]] = {
    **{status: kind for kind, status in STATUSES_OF_REFUSALS.items()},
    **{401: ForbiddenError, 413: TooLargeError},
}
_RESULT_SUFFIXES: Mapping[str, ResultFormat] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".json": "case-uco",
    ".jsonld": "case-uco",
    ".xlsx": "xlsx",
}


class Client:
    """`key` is an API key or a token. By default it is read from `WEIGHBRIDGE_KEY`.

    A call that fails for a reason that may pass is tried `retries` more times, but only if it
    cannot then take effect twice. `patience` is how many seconds to follow a job for.
    """

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        ca_file: FilePath | None = None,
        retries: int = 5,
        patience: float = 1_800,
    ) -> None:
        key = (os.environ.get("WEIGHBRIDGE_KEY", "") if key is None else key).strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError("Set WEIGHBRIDGE_KEY to an API key or a token.")
        self._retries, self._patience = retries, patience
        try:
            self._http = httpx2.Client(
                base_url=url.rstrip("/").removesuffix("/v1"),
                headers={
                    "Authorization": f"Bearer {key}",
                    "User-Agent": f"Weighbridge/{__version__}",
                },
                timeout=2 * _WAIT,
                verify=trusting(ca_file or os.environ.get("WEIGHBRIDGE_CA_FILE")),
            )
        except httpx2.InvalidURL as error:
            raise InputError(f"{quoted(url)} is not a URL: {error}") from None
        if self._http.base_url.scheme not in ("http", "https"):
            raise InputError(f"{quoted(url)} must start with https:// or http://.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self._http.base_url}>"

    def close(self) -> None:
        self._http.close()

    @cached_property
    def _principal(self) -> str:
        return str(self.request("GET", "/v1/me")["principal"])

    def put_model(self, name: str, model: "Model | FilePath", **options: Any) -> StoredRevision:
        """Store a model, or a model file, as a new revision. `options` are those of the call."""
        if isinstance(model, str | os.PathLike):
            content, options = read_file(model), {"format": format_of(Path(model)), **options}
        else:
            from weighbridge.library.model import as_model

            content = to_json(as_model(model).to_dict())
        # Sent again, it could undo a revision that a colleague stored in between.
        sent = self._call("PUT", _path("models", name), options, content, is_repeatable=False)
        return _read(sent, StoredRevision)

    def model(self, name: str, revision: int | None = None) -> "Model":
        """A stored model, to work with here."""
        from weighbridge.library.model import Model

        path = _path("models", name, *(("revisions", revision) if revision else ()))
        stored = _read(self._call("GET", path), RevisionWithDocument)
        base = Base(stored.revision, stored.digest)
        return Model({**msgspec.json.decode(stored.document), "based_on": str(base)})

    def models(self) -> Iterator[Revision]:
        """Each model's current revision."""
        return self._pages("/v1/models", {}, Revision)

    def open_case(
        self, id: str, model: str, *, revision: int | None = None, **fields: Unpack[CaseFields]
    ) -> "RemoteCase":
        """Open a case on a stored model. The same call again gives the same case."""
        opening = {"id": id, "model": model, **({"revision": revision} if revision else {})}
        self._call(
            "POST",
            "/v1/cases",
            None,
            to_json(checked(NEW_CASE, from_python({**opening, **fields}))),
        )
        return self.case(id)

    def case(self, id: str) -> "RemoteCase":
        """A case that is open already. This makes no call."""
        return RemoteCase(self, id)

    def cases(self, **filters: Any) -> Iterator[ListedCase]:
        """The cases that you may see, newest first, each with where it stands."""
        if filters.get("ids") in ((), []):  # To the service, that is no filter.
            return iter(())
        return self._pages("/v1/cases", filters, ListedCase)

    def triage(
        self,
        capacity: float,
        *,
        model: str | None = None,
        tests: Sequence[str] | None = None,
        progress: Progress = unwatched,
    ) -> Triage:
        """Share a lab's capacity among the open cases that you may see."""
        query = load(
            TriageQuery, from_python({"capacity": capacity, "model": model, "tests": tests})
        )
        return _read(
            self._call("POST", "/v1/triage", None, to_json(query), progress=progress), Triage
        )

    def import_results(self, path: FilePath, **options: Unpack[ImportOptions]) -> ImportReport:
        """Record every result in a lab's file, or none. Importing it again adds nothing."""
        content, name = read_file(path, MOST_RESULT_BYTES + 1), Path(path)
        if not (known := options.get("format") or _RESULT_SUFFIXES.get(name.suffix.lower())):
            ends = listed(_RESULT_SUFFIXES)
            raise InputError(f"{quoted(name.name)} must end in one of {ends}, or give --format.")
        if len(content) > MOST_RESULT_BYTES:
            raise TooLargeError(f"The file is over the limit of {MOST_RESULT_BYTES // 2**20} MB.")
        # With `restore`, a second import could undo a retraction that was made in between.
        sent = self._call(
            "POST",
            "/v1/imports",
            {**options, "format": known},
            content,
            is_repeatable=not options.get("restore"),
        )
        return _read(sent, ImportReport)

    def changes(
        self, after: str = "0", *, types: Sequence[ChangeType] = (), follow: bool = False
    ) -> Iterator[Feed]:
        """The feed's pages after a cursor, or after `latest`. With `follow` it waits for more.

        Store a page's `cursor` once you have handled its `items`, and go on from it next time.
        """
        while True:
            query = {"after": after, "types": types}
            request = self._request("GET", "/v1/changes", query, None, _WAIT * follow)
            page = _read(self._try(request, True, self._patience * follow), Feed)
            if page.items or page.cursor != after:
                yield page
            if not (page.items or follow):
                return
            after = page.cursor

    def subscribe(self, url: str, **fields: Any) -> CreatedSubscription:
        """Have changes sent to a URL. Keep the `secret`, which is shown only this once."""
        body = to_json(from_python({"url": url, **fields}))
        return _read(
            self._call("POST", "/v1/subscriptions", None, body, is_repeatable=False),
            CreatedSubscription,
        )

    @staticmethod
    def verify_webhook(secret: str, body: bytes, headers: Mapping[str, str]) -> Change:
        """The change that a webhook carries, if it is signed with this secret and is recent."""
        if not (secret and isinstance(body, bytes | str)):
            raise InputError("Give the subscription's secret, and the body as it was received.")
        try:
            Webhook(secret).verify(body, dict(headers.items()))
            return msgspec.json.decode(body, type=Change)
        except (WebhookVerificationError, ValueError, RuntimeError) as error:
            raise InputError(f"The webhook cannot be trusted: {error}.") from None

    def request(self, method: str, path: str, json: Any = None, **query: Any) -> Any:
        """Make any call, and return its JSON or its bytes. Only a GET is taken to be repeatable."""
        body = None if json is None else to_json(from_python(json))
        answer = self._call(
            method.upper(), path, query, body, is_repeatable=method.upper() == "GET"
        )
        is_json = answer.headers.get("Content-Type", "").startswith("application/json")
        return _read(answer, object) if is_json else answer.content or None

    def items(self, path: str, **query: Any) -> Iterator[Document]:
        """Every item of any list of the API, page after page."""
        return self._pages(path, query, Document)

    def _pages(self, path: str, query: Document, kind: type[Parsed]) -> Iterator[Parsed]:
        answer, shape = self._call("GET", path, query), cast(Any, _Page)[kind]
        while True:
            yield from (page := _read(answer, shape)).items
            if not page.next:
                return
            answer = self._call("GET", self._http.base_url.join(page.next))

    def _request(
        self, method: str, path: _Address, query: _Query, body: bytes | None, wait: int
    ) -> httpx2.Request:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        return self._http.build_request(
            method, path, params=given or None, content=body, headers={"Prefer": f"wait={wait}"}
        )

    def _call(
        self,
        method: str,
        path: _Address,
        query: _Query = None,
        body: bytes | None = None,
        *,
        is_repeatable: bool = True,
        progress: Progress = unwatched,
    ) -> httpx2.Response:
        """The final answer, after following any job. A refusal is raised."""
        # It waits only briefly, since a job cannot be cancelled until its address is known.
        request = self._request(method, path, query, body, 1)
        deadline, response = time.monotonic() + self._patience, self._try(request, is_repeatable)
        while pending := _pending(response):
            place = self._http.base_url.join(response.headers["Location"])
            is_job = "/v1/jobs/" in place.path
            try:
                progress(pending.progress or 0)
                if (left := deadline - time.monotonic()) <= 0:
                    raise ServiceError(
                        f"No answer after {self._patience:g} s. It may yet come at {place}."
                    )
                time.sleep(0.05)
                wait = ceil(min(left, _WAIT if progress is unwatched else 1))
                response = self._try(self._request("GET", place, None, None, wait), True)
            except NotFoundError:
                if not is_job:
                    raise
                # Whoever asked the same question with this key may have cancelled it.
                response = self._try(request, True)
            except KeyboardInterrupt:
                with suppress(httpx2.HTTPError):
                    if is_job:
                        self._http.delete(place, timeout=2)
                raise
        return response

    def _try(
        self, request: httpx2.Request, is_repeatable: bool, seconds: float = 0
    ) -> httpx2.Response:
        """It goes on trying for at least this many `seconds`."""
        deadline = time.monotonic() + seconds
        base = self._http.base_url
        if (request.url.scheme, request.url.netloc) != (base.scheme, base.netloc):
            raise ServiceError(f"The key is only for {base}, so it is not sent to {request.url}.")
        for attempt in count():
            pause = min(_FIRST_PAUSE * 2 ** min(attempt, 20), _LONGEST_PAUSE) * random.uniform(
                0.5, 1
            )
            try:
                response = self._http.send(request)
            except httpx2.HTTPError as error:
                was_turned_away = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                failure = f"No answer from {base}: {error or type(error).__name__}."
            else:
                if response.status_code not in (429, 502, 503, 504):
                    break
                was_turned_away, problem = response.status_code == 429, _problem(response)
                failure = problem.detail if problem else f"{base} answered {response.status_code}."
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, min(int(asked), _LONGEST_PAUSE))
            if not (is_repeatable or was_turned_away):
                raise ServiceError(
                    f"{failure} It may have taken effect; look before you repeat it."
                )
            if attempt >= self._retries and time.monotonic() >= deadline:
                raise ServiceError(failure)
            time.sleep(pause)
        if not response.is_success:
            raise _refusal(response)
        return response


class RemoteCase(BaseCase):
    """A case that a service holds. Each event gets an id of its own, so a retry counts once."""

    __slots__ = ("_client", "_path", "id")

    def __init__(self, client: Client, id: str) -> None:
        self.id, self._client, self._path = id, client, _path("cases", id)

    def __repr__(self) -> str:
        return f"<RemoteCase {self.id!r}>"

    def details(self) -> CaseDetails:
        """Its description, settings, tests and findings, as they are now."""
        return _read(self._client._call("GET", self._path), CaseDetails)

    @property
    def version(self) -> int:
        return int(self._client.request("GET", f"{self._path}/version")["version"])

    @property
    def findings(self) -> list[RecordedFinding]:
        return self.details().findings

    @property
    def tests(self) -> list[CaseTest]:
        return self.details().tests

    def events(self) -> Iterator[StoredEvent]:
        """Its ledger, oldest first."""
        return self._client._pages(f"{self._path}/events", {}, StoredEvent)

    def move(self, model: str | None = None, revision: int | None = None, **more: Any) -> Sent:
        """Move it to another model or revision. `more` has `rename`, `map` and so on."""
        target: Document = {"model": model, "revision": revision}
        if "retract" in more:
            more["retract"] = list(map(self._reference, more["retract"]))
        return self.update(**{k: v for k, v in target.items() if v is not None} | more)

    def report(
        self,
        propositions: PropositionPair | None = None,
        *,
        version: int | None = None,
        withhold: Sequence[str] = (),
    ) -> str:
        stated = load(Settings, from_python({"propositions": propositions}))["propositions"]
        sides = [",".join(states_of(each)) for each in stated or ()]
        query = {"propositions": sides, "version": version, "withhold": withhold}
        return self._client._call("GET", f"{self._path}/report", query).text

    def bundle(self, *, version: int | None = None, withhold: Sequence[str] = ()) -> bytes:
        """The case as one file, which `weighbridge.verify` checks."""
        query = {"version": version, "withhold": withhold}
        answer = self._client._call("GET", f"{self._path}/bundle", query)
        _read(answer, Bundle)
        return answer.content

    def _take(self, event: Document) -> Sent:
        new = load(NewEvent, {"id": str(uuid4()), **event})
        sender = self._client._principal  # Asked first, so that its failure cannot hide a receipt.
        try:
            receipt = _read(
                self._client._call("POST", f"{self._path}/events", None, to_json(new)), Receipt
            )
        except ServiceError as error:
            advice = f"The event may be stored. To repeat it safely, give it id={new.id!r}."
            raise ServiceError(f"{error} {advice}") from None
        return Sent(new.id, sender, receipt.version, tuple(receipt.no_effect), self.id.encode())

    def _holds(self, earlier: Handle) -> bool:
        if isinstance(earlier, ImportedRow):
            return earlier.case == self.id
        if isinstance(earlier, Sent):
            return earlier.mark == self.id.encode()
        return earlier in self.findings

    def _answer(
        self, operation: Operation[Query, Found], query: Query, progress: Progress
    ) -> Found:
        call = partial(self._client._call, progress=progress)
        if operation.name != ASSESS.name or query.keys() - {"version"}:
            return _read(
                call("POST", f"{self._path}/{operation.path}", None, to_json(query)),
                operation.answer,
            )
        at = f"s/{query['version']}" if "version" in query else ""
        published = call("GET", f"{self._path}/assessment{at}")
        if (status := _read(published, _Status)).status == "failed":
            raise ServiceError(f"The service could not assess the case. {status.error}")
        return _read(published, operation.answer)


class _Page(Items[Parsed], Generic[Parsed]):
    next: str | None = None


class _Status(Record):
    status: str = ""
    progress: float | None = None
    error: str = ""


def _path(*steps: object) -> str:
    for step in steps:
        checked(Slug, str(step))
    return "/v1/" + "/".join(map(str, steps))


def _read(response: httpx2.Response, kind: type[Parsed]) -> Parsed:
    try:
        return msgspec.json.decode(response.content, type=kind)
    except msgspec.DecodeError as error:
        raise ServiceError(
            f"The answer from {response.url} is not understood ({error}). "
            "Is it a Weighbridge service, of this version?"
        ) from None


def _pending(response: httpx2.Response) -> _Status | None:
    status = _read(response, _Status) if response.status_code == 202 else None
    return status if status and status.status == "pending" else None


def _problem(response: httpx2.Response) -> Problem | None:
    is_problem = response.headers.get("Content-Type") == "application/problem+json"
    return _read(response, Problem) if is_problem else None


def _refusal(response: httpx2.Response) -> Exception:
    problem = _problem(response)
    if problem is None:
        return ServiceError(
            f"{response.url} answered {response.status_code}. Is it a Weighbridge service?"
        )
    if problem.status >= 500:
        return ServiceError(problem.detail)
    faults = [InputError(each.detail, *each.path) for each in problem.errors]
    first, *others = faults or [InputError(problem.detail)]
    error = _REFUSALS.get(problem.status, InputError)(first.message, *first.path)
    error.others = others
    for other in others:  # A traceback then shows them too.
        error.add_note(str(other))
    if isinstance(error, ClashError):
        error.details = problem.details
    return error
