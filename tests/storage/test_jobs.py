"""Jobs wait in SQL, under the same lease as other work."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import p_true
from weighbridge.service import answers
from weighbridge.service.runtime import Task
from weighbridge.storage import jobs
from weighbridge.workers.tasks import sweep, tidy


@pytest.fixture
def store(each_store):
    return each_store


def ask(client, prior=0.3, path="what-if"):
    question = {"prior": {"true": prior, "false": 1 - prior}}
    return client.call("POST", f"/v1/cases/c1/{path}", question, 202, {"Prefer": "wait=0"}).location


def test_of_many_jobs_asked_at_once_only_the_agencys_share_is_woken(admin, service):
    service.paused = True
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda tenths: ask(admin, tenths / 20), [*range(1, 13), *range(1, 13)]))
    assert sorted(job_id for _, job_id, _ in service.queue) == [1, 2]
    service.queue.clear()
    with service.database.write() as connection:
        assert len(jobs.jobs_of(connection, "north")) == 12
        for job_id in range(1, 13):
            jobs.update_job(connection, job_id, due_at=1)
    sweep(service.runtime)
    assert sorted(job_id for _, job_id, _ in service.queue) == [1, 2]


def test_emptying_redis_loses_neither_a_waiting_job_nor_its_answer(admin, service):
    service.paused = True
    place = ask(admin)
    service.queue.clear()
    service.runtime.cache.redis.flushall()
    service.sweep_later()
    assert p_true(admin.get(place).json) == pytest.approx(0.3)
    service.runtime.cache.redis.flushall()
    admin.get(place, 202)
    service.work()
    assert p_true(admin.get(place).json) == pytest.approx(0.3)


def test_a_job_that_kills_its_worker_is_refused_in_the_end_and_can_be_asked_again(
    admin, service, monkeypatch
):
    def die(*_):
        raise SystemExit

    service.paused = True
    place = ask(admin)
    service.queue.clear()
    with monkeypatch.context() as patch:
        patch.setattr(answers, "answer", die)
        for _ in range(answers.MOST_TRIES):
            with pytest.raises(SystemExit):
                service.sweep_later()
        service.sweep_later()
    assert "ran out of time or memory" in admin.get(place, 422).json["detail"]
    assert ask(admin) == place
    service.work()
    admin.get(place)


def test_a_cancelled_job_keeps_its_place_until_its_worker_stops(admin, service, monkeypatch):
    def cancelled_meanwhile(*arguments, answer=answers.answer):
        admin.call("DELETE", places[0], expect=204)
        assert {job_id for _, job_id, _ in service.queue} == {2}
        return answer(*arguments)

    service.paused = True
    places = [ask(admin, prior) for prior in (0.1, 0.2, 0.3)]
    with monkeypatch.context() as patch:
        patch.setattr(answers, "answer", cancelled_meanwhile)
        answers.run_job(service.runtime, *service.queue.pop(0)[1:])
    assert service.runtime.cache.keys_like("answer:*") == []
    service.work()
    assert [admin.get(place, None).status_code for place in places] == [404, 200, 200]


def test_beliefs_do_not_wait_behind_plans(admin, service):
    service.paused = True
    for prior in (0.1, 0.2, 0.3):
        ask(admin, prior, "plan")
    ask(admin, path="beliefs")
    assert [message[0] for message in service.queue] == [*[Task.RUN_LONG_JOB] * 2, Task.RUN_JOB]


def test_a_job_is_refused_while_redis_is_down_and_forgotten_after_an_hour(
    admin, service, monkeypatch
):
    service.paused = True
    place = ask(admin)
    service.work()
    monkeypatch.setattr(jobs, "KEPT_FOR", -1)
    tidy(service.runtime)
    admin.get(place, 404)
    service.redis.connected = False
    admin.call("POST", "/v1/cases/c1/what-if", {}, 503)
