import gzip
import mimetypes
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from unprompt.app.server.routes import create_app
from unprompt.retriever import ModelError, compare

PAIR = {"original": "We leave at six. SECRET", "rewritten": "Arr, we set sail at six bells, matey!"}


@pytest.fixture(scope="module")
def client(url):
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        yield client


def test_concurrent_requests_get_the_answers_given_alone(client, starter, five, pairs_of):
    def post(pair):
        return client.post("/api/recover", json=dict(zip(PAIR, pair, strict=True))).json()

    with ThreadPoolExecutor(32) as clients:
        replies = list(clients.map(post, pairs_of(five)))
    assert replies == [starter.recover(*pair).to_dict() for pair in pairs_of(five)]


def test_a_batch_and_a_group(client):
    body = {"pairs": [PAIR, {"original": "", "rewritten": "x"}]}
    first, second = client.post("/api/batch", json=body).json()["results"]
    assert second["confidence"] == 0
    assert client.post("/api/group", json=body).json()["prompt"] == first["prompt"]


def test_an_id_comes_back_and_a_null_text_costs_only_its_row(client):
    body = {"pairs": [PAIR | {"id": 2**70}, {"id": "007", "original": None, "rewritten": "x"}]}
    results = client.post("/api/batch", json=body).json()["results"]
    assert [(r["id"], r["confidence"] > 0) for r in results] == [(2**70, True), ("007", False)]
    assert client.post("/api/recover", json=body["pairs"][1]).json()["id"] == "007"
    assert client.post("/api/group", json=body).json()["ids"] == [2**70, "007"]
    assert client.post("/api/audit", json=body).json()["audit"]["left_out"] == {"007": "empty text"}


def test_two_sets_are_compared_as_in_python(client, starter, five, pairs_of):
    sets = {"first": five[:8], "second": five[-8:]}
    body = {k: [dict(zip(PAIR, p, strict=True)) for p in pairs_of(v)] for k, v in sets.items()}
    reply, found = (
        client.post("/api/compare", json=body).json(),
        compare(*sets.values(), bank=starter),
    )
    assert (reply["p_value"], reply["instructions"]) == (found.p_value, found.instructions)
    assert client.post("/api/compare", json=body | {"first": [PAIR]}).status_code == 400


def test_a_failure_of_the_machine_names_no_path_or_command_to_a_client(small, monkeypatch, notices):
    def fail(*_, **__):
        raise ModelError("Run: /opt/env/bin/python -m pip install it")

    monkeypatch.setattr("unprompt.retriever.ask", fail)
    client = TestClient(create_app(small), "http://localhost")
    reply = client.post("/api/ask", json={"question": "Who?", "texts": {}})
    assert (reply.status_code, "pip" in reply.text, "pip" in notices.text) == (500, False, True)


def test_the_description_lists_every_route(client):
    routes = {"health", "examples", "recover", "batch", "group", "audit", "ask", "table"}
    routes |= {"compare", "table/compare"}
    assert set(client.get("/openapi.json").json()["paths"]) == {f"/api/{name}" for name in routes}


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"json": PAIR, "headers": {"Host": "rebound.example"}}, 400),
        ({"json": PAIR, "headers": {"Origin": "https://elsewhere.example"}}, 403),
        ({"json": PAIR, "headers": {"Origin": "null"}}, 403),
        ({"content": iter([b"{}"])}, 411),
        ({"json": PAIR | {"mode": "SECRET"}}, 422),
        ({"json": PAIR | {"effort": 10**6}}, 422),
        ({"content": b"{", "headers": {"Content-Type": "application/json"}}, 422),
    ],
)
def test_a_bad_request_gets_its_status_and_no_grant(client, request_, status):
    reply = client.post("/api/recover", **request_)
    assert reply.status_code == status
    assert "SECRET" not in reply.text
    assert not any(name.startswith("access-control") for name in reply.headers)


def test_half_a_surrogate_pair_is_no_crash(client):
    body, kind = (
        rb'{"original": "a \ud83d b", "rewritten": "c d"}',
        {"Content-Type": "application/json"},
    )
    assert client.post("/api/recover", content=body, headers=kind).status_code == 200


def test_an_oversized_body_is_refused_before_it_is_sent(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), 10) as connection:
        connection.sendall(
            b"POST /api/table HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n"
        )
        assert connection.recv(99).startswith(b"HTTP/1.1 413")


def test_a_table_that_unpacks_past_the_limit_is_refused(client):
    reply = client.post("/api/table", content=gzip.compress(bytes(10**6)) * 300)
    assert (reply.status_code, "unpacks" in reply.text) == (400, True)


def test_a_token_guards_the_api(serving, small_bank):
    with serving("--token", "sesame", "--bank", small_bank) as url:
        statuses = [
            httpx.get(f"{url}/api/health", headers={"Authorization": f"Bearer {token}"}).status_code
            for token in ("sesame", "barley")
        ]
    assert statuses == [200, 401]


def test_scripts_are_served_as_such_whatever_the_system_says(small):
    mimetypes.add_type("text/plain", ".js")  # as Windows' registry may
    with TestClient(create_app(small), "http://localhost") as client:
        assert client.get("/page.js").headers["content-type"].startswith("text/javascript")
