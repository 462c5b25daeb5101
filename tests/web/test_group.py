"""Any worker answers for the whole group: two processes, with real Kafka and Redis."""

import json
from urllib.parse import urlencode

from click.testing import CliRunner

from streamssl.cli import main
from streamssl.service.client import Client
from tests.daemon.daemons import DaemonProcess
from tests.web.helpers import call, sample

TOKEN = "one-token-for-the-group"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}


def view(worker, name, method="GET", body=None, **query):
    path = f"/api/collections/default/{name}?{urlencode(query)}"
    return call(worker.url, path, method, body, SIGNED)


def run(worker, *arguments):
    arguments = [*arguments, "--url", worker.url, "--token", TOKEN]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def held(worker):
    reply = view(worker, "documents", source="inferred", limit=200)
    return [card["result"]["id"] for card in reply.json["documents"]] if reply.status == 200 else []


def test_one_worker_answers_for_another(connections, tmp_path, request):
    near, far = workers = [
        DaemonProcess(connections, tmp_path / name, "--scale-out", "--token", TOKEN)
        for name in ("near", "far")
    ]
    for worker in workers:
        request.addfinalizer(worker.kill)
    for worker in workers:
        worker.ready().wait(
            lambda w=worker: call(w.url, "/api/status", headers=SIGNED).json["peers"]
        )
    with Client(broker=connections.broker, prefix=connections.prefix) as client:
        client.send(sample())
    inferred = sum("label" not in record for record in sample())
    far.wait(lambda: len(held(near)) + len(held(far)) == inferred)
    assert held(near) and held(far)
    remote = held(far)[0]

    status = json.loads(run(near, "status", "--json").stdout)
    assert [(peer["url"], peer["status"]["unready"]) for peer in status["peers"]] == [(far.url, [])]
    assert run(near, "explain", remote).stdout.startswith(f"{remote} is ")
    assert view(near, "document", id="nobody").status == 404
    exported = [json.loads(line)["id"] for line in run(near, "export").stdout.splitlines()]
    assert sorted(exported) == sorted(record["id"] for record in sample())

    assert view(near, "label", "PUT", {"label": "other"}, id=remote).json["changed"] is not None
    assert view(far, "document", id=remote).json["document"]["result"]["label"] == "other"

    # Until Kafka gives the lost worker's shards away, nothing may pass for a whole answer.
    lost = held(far)[0]
    far.kill()
    unknown = view(near, "document", id=lost)
    assert unknown.status == 503 and far.url in unknown.text
    assert run(near, "export").exit_code == 1
    assert f"{far.url} does not answer" in run(near, "status").stdout
