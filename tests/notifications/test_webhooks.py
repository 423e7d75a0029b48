import time
from dataclasses import replace
from email.utils import formatdate

import pytest
import trustme
from sqlalchemy import update
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tests.receivers import Receiver, running_courier
from tests.support import eventually
from weighbridge.storage import outbox, tables
from weighbridge.workers import courier

UPDATES = ["assessment.updated"]
LONG_AGO = "2000-01-01T00:00:00Z"


class Hook:
    """A subscription, as its owner sees it."""

    def __init__(self, client, url, **fields):
        created = client.subscribe(url, **{"types": UPDATES, **fields})
        self.client, self.secret = client, created["secret"]
        self.path = f"/v1/subscriptions/{created['id']}"

    def get(self, path=""):
        return self.client.get(self.path + path).json

    def post(self, path, body=None, expect=202):
        return self.client.call("POST", self.path + path, body, expect).json

    def settled(self, status, attempts=1):
        """The newest delivery, once it has this status."""

        def look():
            newest = self.get("/deliveries")["items"][:1]
            return [
                each for each in newest if each["status"] == status and each["attempts"] >= attempts
            ]

        return eventually(look, 20)[0]

    def log(self, delivery):
        return self.get(f"/deliveries/{delivery['id']}/attempts")["items"]


@pytest.fixture(autouse=True)
def _quick_courier(monkeypatch):
    monkeypatch.setattr(courier, "_LOOK_AGAIN", 0.03)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def sending_now(service):
    with running_courier(service.runtime):
        yield


@pytest.fixture
def hook(admin, receiver, sending_now):
    return Hook(admin, receiver.url)


def set_all(service, table, **values):
    with service.database.write() as connection:
        connection.execute(update(table).values(**values))


def test_a_delivery_is_a_signed_cloud_event_that_is_also_in_the_feed(admin, hook, receiver):
    admin.record("E1", "true")
    delivery = hook.settled("delivered")
    [(headers, body)] = receiver.requests
    event = Webhook(hook.secret).verify(body, headers)
    assert headers["Content-Type"] == "application/cloudevents+json"
    assert event["id"] == headers["webhook-id"] == delivery["id"]
    assert event["data"]["posteriors"]["H"]["true"] == pytest.approx(10 / 11)
    assert event in admin.changes()
    assert hook.secret not in admin.get("/v1/subscriptions").text


def test_a_subscription_chooses_its_case_its_types_and_ids_only(
    admin, receiver, sending_now, service
):
    admin.open("c2")
    hook = Hook(admin, receiver.url, case="c1", types=["advice.changed"], payload="ids")
    outsider = Hook(service.client(agency="south"), receiver.url)
    admin.send("finding.recorded", {"node": "E1", "state": "true"}, case="c2")
    head = admin.record("E1", "true")["head"]
    hook.settled("delivered")
    [event] = receiver.events
    assert event["data"] == {"case": "c1", "version": 2, "previous_version": 1, "head": head}
    assert (len(hook.get("/deliveries")["items"]), outsider.get("/deliveries")["items"]) == (1, [])


def test_a_failed_delivery_is_logged_and_tried_again_with_the_same_id(
    admin, hook, receiver, service
):
    receiver.respond = 500
    admin.record("E1", "true")
    assert hook.settled("pending")["next_attempt_at"] > hook.get()["failing_since"]
    receiver.respond = 200
    set_all(service, tables.deliveries, due_at=0)
    delivery = hook.settled("delivered")
    assert [each["status_code"] for each in hook.log(delivery)] == [500, 200]
    assert receiver.requests[0][1] == receiver.requests[1][1]
    assert hook.get()["failing_since"] is None


def test_retry_after_rests_the_whole_receiver(admin, hook, receiver):
    receiver.respond = lambda request: request.answer(429, {"Retry-After": "3600"})
    admin.record("E1", "true")
    first = hook.settled("pending")
    assert first["next_attempt_at"] > time.strftime("%FT%T", time.gmtime(time.time() + 3500))
    admin.record("E2", "true")
    with Receiver() as other:
        witness = Hook(admin, other.url)
        witness.post("/ping")
        witness.settled("delivered")
    assert len(receiver.requests) == 1


def test_410_disables_a_subscription_and_a_replay_recovers_what_it_missed(admin, hook, receiver):
    receiver.respond = 410
    admin.record("E1", "true")
    hook.settled("failed")
    [listed] = admin.get("/v1/subscriptions?status=disabled").json["items"]
    assert "410" in listed["disabled_reason"]
    admin.record("E2", "true")
    hook.post("/replay", {"since": LONG_AGO}, 409)

    receiver.respond, since = 204, hook.get()["created_at"]
    admin.call("PATCH", hook.path, {"status": "active"}, 200)
    assert hook.post("/replay", {"since": since}) == {"queued": 2}
    eventually(lambda: len(hook.get("/deliveries?status=delivered")["items"]) == 2)
    assert sorted(event["data"]["version"] for event in receiver.events) == [2, 2, 3]
    assert hook.post("/replay", {"since": since}) == {"queued": 0}
    assert hook.post("/replay", {"since": LONG_AGO, "until": since}) == {"queued": 1}
    assert hook.post("/replay", {"since": since, "delivered_too": True}) == {"queued": 2}


def test_three_days_of_failure_disable_a_subscription(admin, hook, receiver, service):
    receiver.respond = 503
    admin.record("E1", "true")
    hook.settled("pending")
    start = time.time() - outbox.KEEP_TRYING_FOR
    set_all(service, tables.subscriptions, failing_since=start)
    set_all(service, tables.deliveries, first_tried_at=start, due_at=0)
    hook.settled("failed", 2)
    assert (hook.get()["status"], "three days" in hook.get()["disabled_reason"]) == (
        "disabled",
        True,
    )


def test_a_receiver_that_comes_back_gets_its_backlog_at_once(admin, hook, receiver, service):
    receiver.respond = 503
    admin.record("E1", "true")
    hook.settled("pending")
    set_all(service, tables.subscriptions, failing_since=time.time() - 3600)
    set_all(service, tables.deliveries, due_at=time.time() + 3600)
    receiver.respond = 204
    hook.post("/ping")
    eventually(lambda: len(receiver.events) == 3, 20)
    assert [event["type"] for event in receiver.events] == [*UPDATES, "ping", *UPDATES]


def test_one_delivery_can_be_replayed(admin, hook, receiver):
    admin.record("E1", "true")
    delivery = hook.settled("delivered")
    hook.post(f"/deliveries/{delivery['id']}/replay")
    eventually(lambda: len(hook.log(delivery)) == 2)
    assert receiver.events[0] == receiver.events[1]


def test_the_old_secret_signs_too_until_its_overlap_ends(hook, receiver):
    def verifying(*secrets):
        hook.post("/ping")
        hook.settled("delivered")
        found = []
        for secret in secrets:
            try:
                found.append(Webhook(secret).verify(*receiver.requests[-1][::-1])["type"] == "ping")
            except WebhookVerificationError:
                found.append(False)
        return found

    second = hook.post("/secret", expect=201)["secret"]
    assert verifying(hook.secret, second) == [True, True]
    third = hook.post("/secret", {"overlap": 0}, 201)["secret"]
    assert verifying(hook.secret, second, third) == [False, False, True]


def test_rights_are_checked_at_each_send_and_survive_a_change_of_key(admin, service, receiver):
    owner = service.client("viewer", principal="records")
    hook = Hook(owner, receiver.url)
    admin.record("E1", "true")
    admin.call("DELETE", f"/v1/keys/{owner.key['id']}", expect=204)
    service.client("reporter", principal="records")
    hook.client = admin
    with running_courier(service.runtime):
        assert "no key or token" in hook.log(hook.settled("pending"))[0]["error"]
        assert receiver.requests == []
        hook.client = service.client("viewer", principal="records")
        set_all(service, tables.deliveries, due_at=0)
        hook.settled("delivered")


def test_a_case_restricted_after_the_fact_is_withheld(admin, service, receiver):
    hook = Hook(service.client("viewer"), receiver.url)
    admin.record("E1", "true")
    admin.update(restricted_to=["office"])
    owner, hook.client = hook.client, admin
    with running_courier(service.runtime):
        assert hook.settled("withheld")["version"] == 2
    hook.client = owner
    assert (receiver.requests, hook.get("/deliveries")["items"]) == ([], [])
    assert hook.post("/replay", {"since": LONG_AGO}) == {"queued": 0}


def test_an_admin_can_stop_anothers_subscription_but_not_steer_it(admin, service, receiver):
    hook = Hook(service.client("viewer"), receiver.url)
    service.client("analyst").get(hook.path, 404)
    admin.call("PATCH", hook.path, {"url": f"{receiver.url}/mine"}, 403)
    admin.call("POST", f"{hook.path}/secret", expect=403)
    assert admin.call("PATCH", hook.path, {"status": "disabled"}, 200).json["status"] == "disabled"
    admin.record("E1", "true")
    admin.call("DELETE", hook.path, expect=204)
    hook.client.get(hook.path, 404)


def hang(request):
    request.server.closing.wait(60)


def drip(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not request.server.closing.wait(0.02):
        request.wfile.write(b"a")


def flood(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    for _ in range(100_000):
        request.wfile.write(b"a" * 65536)
        request.server.sent = getattr(request.server, "sent", 0) + 65536


def test_receivers_that_hang_hold_up_nobody_else(admin, hook, receiver, monkeypatch):
    monkeypatch.setattr(courier, "TIMEOUT", 600)
    with Receiver() as stuck:
        stuck.respond = hang
        for _ in range(12):
            Hook(admin, stuck.url)
        for number in range(20):
            admin.update(title=str(number))
        eventually(lambda: len(receiver.requests) == 20, 30)
        eventually(lambda: len(stuck.requests) >= 12 * outbox.AT_ONCE_FOR_ONE_RECEIVER, 30)
        assert len(stuck.requests) == 12 * outbox.AT_ONCE_FOR_ONE_RECEIVER


def test_one_receivers_backlog_does_not_come_before_anothers_news(admin, service, receiver):
    Hook(admin, receiver.url)
    for number in range(30):
        admin.update(title=str(number))
    Hook(admin, receiver.url).post("/ping")
    assert "ping" in [delivery.type for delivery in outbox.claim(service.database, [], 20)]


@pytest.mark.parametrize("behaviour", [hang, drip])
def test_a_slow_receiver_is_cut_off_and_not_sent_to_twice_meanwhile(
    hook, receiver, behaviour, monkeypatch
):
    monkeypatch.setattr(courier, "TIMEOUT", 1)
    monkeypatch.setattr(outbox.BACKLOG, "_seconds", 0.3)
    receiver.respond = behaviour
    hook.post("/ping")
    assert "no answer within" in hook.log(hook.settled("pending"))[0]["error"]
    assert len(receiver.requests) == 1


def test_a_huge_answer_is_not_read(hook, receiver):
    receiver.respond = flood
    hook.post("/ping")
    hook.settled("delivered")
    assert getattr(receiver, "sent", 0) < 100e6


def test_a_delivery_whose_courier_died_is_sent_by_the_next(admin, service, receiver, monkeypatch):
    monkeypatch.setattr(outbox.BACKLOG, "_seconds", 0.5)
    hook = Hook(admin, receiver.url)
    admin.record("E1", "true")
    assert (len(outbox.claim(service.database, [], 9)), outbox.claim(service.database, [], 9)) == (
        1,
        [],
    )
    service.redis.connected = False
    with running_courier(service.runtime):
        hook.settled("delivered")


def test_a_redirect_is_not_followed(hook, receiver):
    with Receiver() as target:
        receiver.respond = lambda request: request.answer(307, {"Location": target.url})
        hook.post("/ping")
        assert "Redirects are not followed" in hook.log(hook.settled("pending"))[0]["error"]
        assert target.requests == []


@pytest.mark.parametrize(
    ("allowed", "trusted", "error"),
    [(True, True, None), (False, True, "not allowed"), (True, False, "not trusted")],
)
def test_the_address_behind_a_name_is_checked_and_so_is_its_certificate(
    admin, service, tmp_path, allowed, trusted, error
):
    authority, settings = trustme.CA(), service.runtime.configuration
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    settings = replace(
        settings,
        webhook_allow=settings.webhook_allow if allowed else (),
        ca_file=tmp_path / "ca.pem" if trusted else None,
    )
    with (
        Receiver(authority.issue_cert("records.example")) as receiver,
        running_courier(replace(service.runtime, configuration=settings)),
    ):
        hook = Hook(admin, f"https://records.example:{receiver.port}/")
        hook.post("/ping")
        [attempt] = hook.log(hook.settled("pending" if error else "delivered"))
    assert error in attempt["error"] if error else attempt["status_code"] == 204
    assert len(receiver.requests) == (0 if error else 1)


def test_retries_start_after_5_s_and_back_off_with_jitter_for_three_days():
    def schedule():
        times = [0.0]
        while (due := outbox.next_attempt(times[-1], 0, len(times), 0)) is not None:
            times.append(due)
        return times

    times = schedule()
    assert 5 <= times[1] <= 6
    assert (times[-1], 15 <= len(times) <= 20, times == schedule()) == (3 * 24 * 3600, True, False)


def test_retry_after_may_be_seconds_or_a_date():
    assert outbox.seconds_asked(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(
        100, abs=5
    )
    assert [outbox.seconds_asked(text) for text in ("7", "", "-1", "soon", "9" * 400)] == [
        7,
        0,
        0,
        0,
        86400,
    ]


@pytest.mark.parametrize("owner_first", [False, True])
def test_only_an_admin_undoes_an_admins_disable(admin, service, owner_first):
    owner = service.client("viewer")
    path = f"/v1/subscriptions/{owner.subscribe('http://127.0.0.1:9/')['id']}"
    if owner_first:
        owner.call("PATCH", path, {"status": "disabled"}, 200)
        admin.call("PATCH", path, {"status": "active"}, 403)
    assert admin.call("PATCH", path, {"status": "disabled"}, 200).json["disabled_by"] == "office"
    owner.call("PATCH", path, {"status": "disabled"}, 200)
    owner.call("PATCH", path, {"status": "active", "description": "Mine"}, 403)
    assert admin.call("PATCH", path, {"status": "active"}, 200).json["disabled_by"] is None
