"""Wake-ups, through real Redis."""

import time

import pytest
from sqlalchemy import update
from sqlalchemy.exc import OperationalError

from tests.stack.servers import redis_server
from tests.support import eventually, p_true
from weighbridge.service import publication
from weighbridge.service.runtime import Task
from weighbridge.storage import cases, leases, tables
from weighbridge.storage.cache import connect
from weighbridge.workers import broker


def test_wake_ups_share_messages_and_a_busy_agencys_are_taken_last():
    with redis_server() as server, connect(server.url) as redis:
        celery = broker.create_celery(server.url)
        wake = broker.Waker(celery)
        for case_id in range(100):
            wake(Task.ASSESS_LAST, case_id)
        wake(Task.RETRY_LAST, 7, 0)
        eventually(lambda: b"retry_last" in b"".join(redis.lrange(f"{broker.ASSESSMENTS}:1", 0, 0)))
        wake(Task.ASSESS, 500)
        eventually(lambda: redis.llen(broker.ASSESSMENTS))
        length = broker.messages_waiting(celery, "assessments")
        assert length < 50

        with celery.connection() as connection:
            inbox = connection.SimpleQueue(celery.amqp.queues[broker.ASSESSMENTS], no_ack=True)
            taken = [inbox.get_nowait().payload[0] for _ in range(length)]
        celery.close()
    assert taken[0] == [500]
    assert [case_id for message in taken[1:-1] for case_id in message] == list(range(100))


def test_a_slow_try_keeps_its_lease_so_that_it_is_not_counted_again(admin, service, monkeypatch):
    compute = publication.compute

    def slow(*arguments):
        time.sleep(0.9)
        assert cases.BACKLOG.overdue(service.database, "north") == []
        return compute(*arguments)

    monkeypatch.setattr(leases, "LEASE", 0.6)
    monkeypatch.setattr(publication, "compute", slow)
    service.paused = True
    admin.record("E1", "true")
    publication.assess_again(service.runtime, 1, 0)
    assert admin.assessment()["status"] == "ok"


def test_an_outage_uses_up_no_tries(admin, service, monkeypatch):
    def full(*_):
        raise OperationalError(None, None, Exception())

    service.paused = True
    admin.record("E1", "true")
    service.queue.clear()
    with monkeypatch.context() as patch:
        patch.setattr(publication, "publish", full)
        for _ in range(leases.MOST_ATTEMPTS + 2):
            with pytest.raises(OperationalError):
                service.sweep_later()
    service.sweep_later()
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)


def test_a_stream_of_events_does_not_put_off_the_sweep(admin, service):
    service.paused = True
    admin.record("E1", "true")
    with service.database.write() as connection:
        connection.execute(update(tables.cases).values(due_at=1))
    admin.record("E2", "true")
    assert cases.BACKLOG.overdue(service.database, "north") == [leases.Owed(1, 0)]


def test_a_slow_case_sends_the_rest_of_its_message_back(admin, service, monkeypatch):
    monkeypatch.setattr(publication, "ONE_TURN", 0)
    service.paused = True
    admin.open("c2")
    admin.record("E1", "true")
    service.queue.clear()
    publication.assess(service.runtime, 1, 2)
    assert (admin.assessment()["version"], service.queue) == (2, [(Task.ASSESS, 2)])


def test_a_slow_first_try_goes_to_no_second_worker_and_holds_up_no_other_case(
    admin, service, monkeypatch
):
    other, compute, seen = service.client(agency="south"), publication.compute, []
    other.put_model()
    other.open()

    def slow(database, case):
        if case.agency == "north":
            seen.append(case.version)
            eventually(lambda: (Task.ASSESS, 2) in service.queue)
            admin.record("E2", "true")
            publication.assess_again(service.runtime, 1, 0)
            assert service.queue == [(Task.ASSESS, 2)]
        return compute(database, case)

    monkeypatch.setattr(publication, "compute", slow)
    service.paused = True
    for client in (admin, other):
        client.record("E1", "true")
    service.queue.clear()
    publication.assess(service.runtime, 1, 2)
    assert (seen, admin.get("/v1/cases/c1/version").json["assessed_version"]) == ([2], 2)
