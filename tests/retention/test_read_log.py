from sqlalchemy.exc import OperationalError

POLL = "/v1/cases/c1/assessment"


def test_it_has_the_version_that_was_shown_and_polling_adds_nothing(admin, service):
    viewer = service.client("viewer", principal="detective")
    service.paused = True
    admin.record("E1", "true")
    viewer.get(POLL, 202)
    for _ in range(3):
        viewer.get(f"{POLL}?min_version=1", headers={"X-Request-Id": "first-look"})
    service.work()
    viewer.get(POLL)
    newest, oldest = admin.get("/v1/reads?principal=detective").json["items"]
    assert (oldest["version"], oldest["request_id"], newest["version"]) == (1, "first-look", 2)
    assert (newest["case"], newest["what"], newest["key_id"]) == (
        "c1",
        "assessment",
        viewer.key["id"],
    )


def test_what_cannot_be_logged_is_not_shown_and_is_logged_when_it_is(admin, service, monkeypatch):
    def full(*_):
        raise OperationalError(None, None, Exception())

    with monkeypatch.context() as patch:
        patch.setattr(service.database, "note", full)
        admin.get(POLL, 503)
        event = {"id": "a", "type": "case.updated", "data": {"title": "Stored all the same"}}
        wanted = {"Prefer": "return=representation"}
        assert (
            "assessment" not in admin.call("POST", "/v1/cases/c1/events", event, 202, wanted).json
        )
    admin.get(POLL)
    assert [entry["version"] for entry in admin.get("/v1/reads").json["items"]] == [2]


def test_a_cursor_may_be_as_large_as_a_long_log_needs(admin):
    admin.assessment()
    assert len(admin.get(f"/v1/reads?after={2**40}").json["items"]) == 1
    assert admin.get(f"/v1/cases/c1/events?after={2**40}").json["items"] == []
