import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest
from unprompt.app.server.exchange import Exchange
from unprompt.app.server.work_queue import Full, WorkQueue
from unprompt.index.models.download import model_folder
from unprompt.index.models.published import SCORER
from unprompt.retriever import bank

PAIR = {"original": "We leave at six. SECRET", "rewritten": "Arr, we set sail at six bells, matey!"}
AN_HOUR = {"pairs": [PAIR] * 1000, "mode": "leaderboard", "effort": 64}
LINES = {"Accept": "application/x-ndjson"}


def post(url, route, **request):
    return httpx.post(f"{url}/api/{route}", timeout=60, trust_env=False, **request)


def begin(url, route, body, size=None, accept="*/*"):
    """Send a request, or the start of one, and read no reply."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(url).port), 60)
    head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    head += f"Accept: {accept}\r\nContent-Length: {size or len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def test_abandoned_stalled_and_long_jobs_hold_up_no_pair_and_no_exit(serving, five, pairs_of):
    long = json.dumps(AN_HOUR).encode()
    with ExitStack() as left_open, serving() as url:
        stalled = [
            left_open.enter_context(begin(url, "table", b"x" * 99, 32 << 20)) for _ in range(9)
        ]
        begin(url, "table", b"x", 99).close()
        for accept in ("*/*", LINES["Accept"]):
            with begin(url, "batch", long, accept=accept):
                time.sleep(1)
        assert post(url, "table", content=five[:4].write_csv()).json()["rows"] == 4

        running = left_open.enter_context(begin(url, "batch", long))
        bodies = [dict(zip(PAIR, pair, strict=True)) for pair in pairs_of(five)[:96]]
        with ThreadPoolExecutor(32) as clients:
            replies = clients.map(lambda body: post(url, "recover", json=body), bodies)
            assert {reply.status_code for reply in replies} == {200}
        assert post(url, "audit", json={"pairs": bodies[:3]}).status_code == 200
        assert {connection.recv(12) for connection in stalled} == {b"HTTP/1.1 408"}
        left_open.enter_context(begin(url, "table", b"x", 99))
        left_open.enter_context(begin(url, "batch", long, accept=LINES["Accept"]))
        left_open.callback(lambda: said.append(running.recv(12)))
        said = []
    assert said == [b"HTTP/1.1 503"]


START = {"type": "http.response.start", "status": 200}
PIECE, END = {"type": "http.response.body", "more_body": True}, {"type": "http.response.body"}


@pytest.mark.parametrize("said", [[], [START], [START, PIECE], [START, PIECE, END]])
def test_a_reply_is_ended_exactly_once_whenever_the_server_stops(said):
    closing, inbox, sent = asyncio.Event(), asyncio.Queue(), asyncio.Queue()

    async def app(scope, receive, send):
        for message in said:
            await send(message)
        closing.set()
        await asyncio.Event().wait()

    inbox.put_nowait({"type": "http.request"})
    asyncio.run(Exchange(app, closing)({"type": "http"}, inbox.get, sent.put))
    start, *bodies = (sent.get_nowait() for _ in range(sent.qsize()))
    assert start["status"] == (200 if said else 503)
    assert [body for body in bodies if not body.get("more_body")] == [bodies[-1]]


def test_the_server_follows_its_bank(serving, own_bank, fresh):
    row = {"original_text": PAIR["original"], "rewritten_text": PAIR["rewritten"]}
    with serving("--bank", own_bank) as url:
        assert post(url, "recover", json=PAIR).json()["prompt"] != "Go to sea."
        bank.add(own_bank, type(fresh)([row | {"rewrite_prompt": "Go to sea."}]))
        assert post(url, "recover", json=PAIR).json()["prompt"] == "Go to sea."
        assert post(url, "table", content=fresh.write_csv()).json()["rows"] == len(fresh)
        (own_bank / "bank.json").write_text("{")
        assert post(url, "recover", json=PAIR).json()["prompt"] == "Go to sea."


@pytest.mark.parametrize("hangs", [False, True])
def test_a_hub_that_refuses_or_hangs_gets_a_message_and_holds_up_nobody(
    serving, small_bank, tmp_path, hangs
):
    (tmp_path / "models").mkdir()
    for folder in model_folder(SCORER).parent.iterdir():
        if "roberta" not in folder.name:
            (tmp_path / "models" / folder.name).symlink_to(folder)
    question = {"question": "Who left?", "texts": {"a": "Ann left."}}
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if hangs:
            hub.listen()
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HUB_ETAG_TIMEOUT": "4",
            "HF_HUB_CACHE": str(tmp_path / "none"),
            "UNPROMPT_CACHE": str(tmp_path),
        }
        with (
            serving("--bank", small_bank, env=env) as url,
            httpx.stream(
                "POST", f"{url}/api/ask", json=question, headers=LINES, timeout=60
            ) as reply,
        ):
            assert post(url, "group", json={"pairs": [PAIR]}).status_code == 200
            *steps, last = map(json.loads, reply.iter_lines())
    assert "could not download or run a model" in last["detail"]
    assert not hangs or "Fetching" in steps[-1]["progress"]["step"]


def test_a_queue_batches_what_waits_refuses_when_full_and_drops_what_is_cancelled():
    batches, started, gate = [], threading.Event(), threading.Event()

    def work(jobs):
        batches.append(jobs)
        started.set()
        gate.wait(10)
        return [2 * job for job in jobs]

    async def scenario():
        queue, tasks = WorkQueue(work, room=3, batch=8), []
        for job in (1, 2, 3, 4):
            tasks.append(asyncio.create_task(queue.submit(job)))
            await asyncio.to_thread(started.wait)
        with pytest.raises(Full):
            await queue.submit(5)
        tasks.pop(2).cancel()
        await asyncio.sleep(0.01)
        gate.set()
        return await asyncio.gather(*tasks)

    assert asyncio.run(scenario()) == [2, 4, 8]
    assert batches == [[1], [2, 4]]


def test_the_address_for_all_takes_both_families(small_bank, offline, command):
    program = f"""
import subprocess, httpx
words = {[*command, "serve", "--host", "::", "--token", "t", "--bank", str(small_bank)]!r}
with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
    try:
        next(line for line in server.stderr if "http://" in line)
        print(httpx.get("http://127.0.0.1:8000/", trust_env=False, timeout=60).status_code)
    finally:
        server.terminate()
"""
    assert subprocess.check_output([*offline, sys.executable, "-c", program]) == b"200\n"
