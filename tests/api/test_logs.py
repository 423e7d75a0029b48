import json
import logging

import pytest

from weighbridge.service import ledger, logs, publication


def formatted(caplog):
    return [json.loads(logs.Formatter().format(record)) for record in caplog.records]


@pytest.mark.parametrize(("module", "function"), [(publication, "compute"), (ledger, "append")])
def test_an_error_is_logged_by_its_kind_and_place_but_not_its_words(
    admin, caplog, monkeypatch, module, function
):
    monkeypatch.setattr(module, function, lambda *_: {}["a private name"])
    admin.record("E1", "true", expect=None)
    [line] = formatted(caplog)
    assert ("KeyError" in line["error"], "test_logs.py" in line["error"]) == (True, True)
    assert "private name" not in str(line)
    assert "/c1" not in str(line)


def test_a_librarys_message_loses_its_secrets(caplog):
    logging.getLogger("library").error("redis://:pass@host wb_12_ab whsec_a+b= /x?code=secret")
    assert formatted(caplog)[0]["message"] == "redis://[hidden]@host [hidden] [hidden] /x?[hidden]"


def test_a_request_keeps_its_own_id_only_if_that_is_plain(admin):
    def answered(given):
        return admin.get("/v1/cases", headers={"X-Request-Id": given}).headers["X-Request-Id"]

    assert answered("0af7-6519-16cd") == "0af7-6519-16cd"
    assert answered('a "name", quoted').isalnum()
