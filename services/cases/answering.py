"""A worker's side of what-if and as-of questions."""

import orjson

from services.cases import published, questions
from services.cases.assessing import compute, explain_failure
from services.cases.records import find_case
from services.runtime import Runtime


def answer(runtime: Runtime, agency: str, name: str, token: str) -> None:
    with runtime.database.read() as connection:
        case = find_case(connection, agency, name)
    cache, key = runtime.cache, questions.topic(case, token)
    asked = cache.get(f"question:{key}")
    if asked is None or cache.get(f"answer:{key}"):
        return
    question = orjson.loads(asked)
    try:
        kind, document = "answer", orjson.dumps(compute(runtime.database, case, **question))
    except Exception as error:
        reason = explain_failure(error, case)
        kind, document = "failure", published.failure(name, question["version"], reason)
    cache.set(f"{kind}:{key}", document, questions.KEPT_FOR)
    cache.announce(key)
