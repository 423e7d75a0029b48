"""A worker's side of what-if and as-of questions."""

import orjson

from services.cases import published, questions
from services.cases.assessing import compute, explain_failure
from services.cases.records import case_by_id
from services.runtime import Runtime


def answer(runtime: Runtime, case_id: int, token: str) -> None:
    with runtime.database.read() as connection:
        case = case_by_id(connection, case_id)
    if case is None:
        return
    cache, key = runtime.cache, questions.topic(case, token)
    asked = cache.get(f"question:{key}")
    if asked is None or cache.get(f"answer:{key}"):
        return
    question = orjson.loads(asked)
    try:
        kind, document = "answer", orjson.dumps(compute(runtime.database, case, **question))
    except Exception as error:
        reason = explain_failure(error, case)
        kind, document = "failure", published.failure(case.name, question["version"], reason)
    cache.set(f"{kind}:{key}", document, questions.KEPT_FOR)
    cache.announce(key)
