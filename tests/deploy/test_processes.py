"""The Compose file's commands as separate processes, behind its proxy. The tests run in order."""

import json
import os
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx2
import psutil
import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.manifests import DEPLOY, compose_commands
from tests.receivers import Receiver
from tests.stack.running import WAIT
from tests.stack.servers import free_port, kill_family, redis_server
from tests.support import WEIGHBRIDGE, eventually, example, p_true, require

CASE, PRIVATE, TOKEN = "/v1/cases/private-id", "Zq-private-words", "Zq-metrics-token"


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    directory, authority = tmp_path_factory.mktemp("site"), trustme.CA()
    with ExitStack() as stack:
        environment = os.environ | {
            "WEIGHBRIDGE_DATABASE_URL": stack.enter_context(postgres.new_database()),
            "WEIGHBRIDGE_REDIS_URL": stack.enter_context(redis_server()).url,
            "WEIGHBRIDGE_WEBHOOK_ALLOW": "127.0.0.1/32",
            "WEIGHBRIDGE_METRICS_TOKEN": TOKEN,
            "WEIGHBRIDGE_API_PROCESSES": "1",
        }
        site = SimpleNamespace(running=[], log=directory / "log", proxy_log=directory / "proxy")

        def start(command, log, **more):
            with log.open("a") as output:
                process = subprocess.Popen(
                    command,
                    env=environment | more,
                    cwd=directory,
                    stdout=subprocess.DEVNULL,
                    stderr=output,
                )
            stack.callback(kill_family, process)
            return process

        migration, *commands = compose_commands()
        subprocess.run([WEIGHBRIDGE, *migration], env=environment, check=True)
        for command in commands:
            port = free_port()
            process = start([WEIGHBRIDGE, *command], site.log, WEIGHBRIDGE_PORT=str(port))
            site.running.append(SimpleNamespace(command=command, process=process, port=port))
        site.apis = [each for each in site.running if each.command == ("api",)]

        pem, port = str(directory / "tls.pem"), free_port()
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        caddy = require(shutil.which("caddy"), "Caddy")
        start(
            [caddy, "run", "--config", DEPLOY / "Caddyfile"],
            site.proxy_log,
            **dict.fromkeys(("CERTIFICATE", "PRIVATE_KEY"), pem),
            **dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(directory)),
            PORT=str(port),
            BIND="127.0.0.1",
            UPSTREAMS=" ".join(f"127.0.0.1:{api.port}" for api in site.apis),
        )
        create = [WEIGHBRIDGE, "keys", "create", "--agency", "north", "--role", "admin"]
        site.key = subprocess.check_output(create, env=environment, text=True).strip()
        trust = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
        options = {"headers": {"Authorization": f"Bearer {site.key}", **WAIT}, "timeout": 90}
        site.http, *site.direct = (
            stack.enter_context(
                httpx2.Client(base_url=url, verify=trust, trust_env=False, **options)
            )
            for url in (
                f"https://127.0.0.1:{port}",
                *(f"http://127.0.0.1:{a.port}" for a in site.apis),
            )
        )
        for client in (*site.direct, site.http):
            eventually(lambda client=client: is_ready(client))
        assert site.http.put("/v1/models/m", json=example("two-tests")).status_code == 201
        site.http.post("/v1/cases", json={"id": "private-id", "model": "m", "title": PRIVATE})
        assert site.http.get(f"{CASE}/assessment").status_code == 200
        for worker in (each for each in site.running if each.command[0] == "worker"):
            eventually(psutil.Process(worker.process.pid).children)  # It has compiled its engine.
        yield site


def is_ready(client):
    with suppress(httpx2.TransportError):
        return client.get("/readyz").status_code == 200


def record(client, name, node="E1", **headers):
    data = {"node": node, "state": "true", "note": PRIVATE}
    event = {"id": name, "type": "finding.recorded", "data": data}
    return client.post(f"{CASE}/events", json=event, headers=headers)


def test_an_event_sent_to_one_api_reaches_a_stream_on_the_other_and_a_subscriber(site):
    first, second = site.direct
    with Receiver() as receiver, second.stream("GET", f"{CASE}/stream") as stream:
        site.http.post("/v1/subscriptions", json={"url": receiver.url})
        record(first, "a", **{"X-Request-Id": "from-the-case-system"})
        shown = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert p_true(next(each for each in shown if each["version"] == 2)) == pytest.approx(
            10 / 11
        )
        eventually(lambda: 2 in [event["data"]["version"] for event in receiver.events])
    with site.http.stream("GET", f"{CASE}/stream") as through_the_proxy:
        assert "id: 2" in through_the_proxy.iter_lines()
    assert site.http.post(f"{CASE}/plan", json={"budget": 2}).json()["tree"]["test"] == "E2"


def test_either_api_gives_the_whole_deployments_metrics_to_the_token_alone(site):
    def samples():
        text = site.direct[1].get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        found = {
            (each.name.removeprefix("weighbridge_"), *each.labels.values()): each.value
            for family in text_string_to_metric_families(text)
            for each in family.samples
        }
        posted = ("request_seconds_count", "POST /v1/cases/<slug:case>/events", "202")
        counted = [posted, ("result_age_seconds_count",), ("delivery_seconds_count", "delivered")]
        return found if all(found.get(each) for each in counted) else None

    assert site.http.get("/metrics").status_code == 401
    assert eventually(samples)["cases_stale",] == 0


def test_an_api_and_a_worker_stop_gracefully_and_the_rest_carry_on(site):
    leaving, staying = site.direct
    worker = next(each for each in site.running if "assessments" in each.command)
    with ThreadPoolExecutor() as pool, leaving.stream("GET", f"{CASE}/stream") as stream:
        held = pool.submit(leaving.get, f"{CASE}/assessment?min_version=99")
        with pytest.raises(TimeoutError):
            held.result(1)
        for each in (site.apis[0], worker):
            each.process.terminate()
        assert b"id: 2" in stream.read()  # A stream that was cut would raise an error here.
        assert held.result().status_code == 202
    leaving.close()
    assert [each.process.wait(60) for each in (site.apis[0], worker)] == [0, 0]
    # Until the proxy has noticed, it may answer 502, and a client sends the event again.
    eventually(lambda: [record(site.http, "b", "E2").status_code for _ in range(5)] == [202] * 5)
    for name in "cd":
        assert site.http.get(record(site.http, name, "E2").headers["Location"]).status_code == 200
    assert p_true(staying.get(f"{CASE}/assessment").json()) == pytest.approx(14 / 15)


def test_the_logs_are_json_that_traces_a_request_and_tells_no_secret(site):
    assert record(site.http, "e", PRIVATE).status_code == 422
    site.http.get("/v1/cases", params={"q": PRIVATE})
    with socket.create_connection(("127.0.0.1", site.apis[1].port)) as garbled:
        garbled.sendall(f"GET {CASE} HTTP/1.1\r\nAuthorization Bearer {site.key}\r\n\r\n".encode())
        assert b" 400 " in garbled.recv(100)
    site.direct[1].close()
    for each in site.running:
        each.process.terminate()
    assert {each.process.wait(60) for each in site.running} == {0}

    lines = [json.loads(line) for line in site.log.read_text().splitlines()]
    traced = {line["logger"] for line in lines if line["request_id"] == "from-the-case-system"}
    assert traced == {"weighbridge.api.app", "weighbridge.service.publication"}
    said = site.log.read_text() + site.proxy_log.read_text()
    assert [word for word in ("Zq-", "private-id", site.key) if word in said] == []
