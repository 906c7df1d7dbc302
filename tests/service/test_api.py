import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import reconciler
from fastapi.testclient import TestClient
from support import respelled

import samewise
from samewise.service.app import create_app
from samewise.service.settings import Settings


def test_many_clients_get_the_library_s_answers(server, vendors):
    queries = [*respelled(vendors["name"]), None]
    expected = samewise.Matcher(vendors, on="name", aliases="sp500").match(queries, k=2)
    with ThreadPoolExecutor(16) as pool:
        replies = list(
            pool.map(lambda _: server.client.post("/match", json={"queries": queries, "k": 2}).json(), range(48))
        )
    for reply in replies:
        assert pl.DataFrame(reply["matches"]).drop("row").equals(expected)
    assert replies[0]["matches"][0]["row"] == vendors.row(0, named=True)


def test_compare_shows_the_words_and_the_chain(server):
    reply = server.client.post("/compare", json={"a": "Acme Mfg", "b": "Acme Manufacturing"}).json()
    assert reply["words"][1] == {"left": "Mfg", "right": "Manufacturing", "kind": "abbreviation"}
    reply = server.client.post("/compare", json={"a": "Facebook", "b": "Meta Platforms"}).json()
    assert reply["match"]
    assert reply["reason"].startswith("Case III: Facebook")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 422, "JSON"),
        ('{"queries": "Acme"}', 422, "body.queries"),
        ('{"queries": [], "k": 0}', 422, "body.k"),
        ('{"queries": [], "threshold": NaN}', 422, "body.threshold"),
        ('{"queries": [], "model": "/etc/passwd"}', 422, "body.model"),
        ('{"queries": [{"firm": "Acme"}]}', 422, "'name'"),
        (json.dumps({"queries": ["x" * 2**21]}), 422, "over 1 MB"),
        (json.dumps({"queries": [""] * 10_001}), 413, "10,000"),
        ('{"queries": ["\\ud800"]}', 200, ""),
    ],
    ids=range(9),
)
def test_a_malformed_request_is_told_the_cause(server, body, status, cause):
    reply = server.client.post("/match", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, cause in reply.json().get("detail", "")) == (status, True)


def test_a_large_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.client.base_url.port), timeout=30) as connection:
        connection.sendall(b"POST /uploads?name=a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert server.client.post("/match", content=(b" " * 2**20 for _ in range(9))).status_code == 413


@pytest.mark.parametrize(
    "headers",
    [{"Host": "example.org"}, {"Origin": "https://example.org"}, {"Origin": "null"}, {"Origin": "http://localhost:1"}],
)
def test_on_loopback_a_foreign_host_or_origin_is_refused(server, headers):
    reply = server.client.post("/match", json={"queries": ["Halvorsen"]}, headers=headers)
    assert (reply.status_code, "access-control-allow-origin" in reply.headers) == (403, False)


def test_elsewhere_all_data_needs_the_token(vendors, model):
    client = TestClient(
        create_app(Settings(model, matcher=samewise.Matcher(vendors, on="name")), "secret", loopback=False)
    )
    assert [
        client.get(path).status_code
        for path in ("/", "/page/main.js", "/healthz", "/about", "/reconcile/wrong", "/reconcile/secret")
    ] == [200, 200, 200, 401, 404, 200]
    for authorization, status in (("", 401), ("Bearer wrong", 401), ("Bearer secret", 200)):
        assert (
            client.post("/match", json={"queries": []}, headers={"Authorization": authorization}).status_code == status
        )


def test_the_reconciler_client(server):
    found = reconciler.reconcile(
        pd.Series(["HALVORSEN MFG CO", "Twin Pines Supply"]), reconciliation_endpoint=server.openrefine
    )
    assert found[["name", "match"]].to_numpy().tolist() == [
        ["Halvorsen Manufacturing Company", True],
        ["Twin Pines Supply", False],
    ]


def test_manifest_suggest_and_preview(server):
    reply = server.client.get(server.openrefine, headers={"Origin": "http://127.0.0.1:3333"})
    manifest = reply.json()
    assert (reply.headers["access-control-allow-origin"], manifest["versions"]) == ("*", ["0.2"])
    suggest = manifest["suggest"]["entity"]
    entity = server.client.get(
        suggest["service_url"] + suggest["service_path"], params={"prefix": "Quorvane Met"}
    ).json()["result"][0]
    preview = server.client.get(manifest["preview"]["url"].replace("{{id}}", entity["id"])).text
    assert "&lt;img" in preview
    assert "<img" not in preview
    by_id = server.client.get(server.openrefine, params={"queries": json.dumps({"q0": {"query": entity["id"]}})})
    assert by_id.json()["q0"]["result"][0]["name"] == entity["name"]
    assert server.client.post(server.openrefine, data={"queries": "[1"}).status_code == 422


def test_properties_tell_namesakes_apart(running, vendors, tmp_path):
    samewise.Matcher(vendors, on=["name", "city"]).save(tmp_path / "index")
    with running(tmp_path, "serve", "index") as server:
        found = reconciler.reconcile(
            pd.Series(["Twin Pines Supply"]),
            property_mapping={"city": pd.Series(["Boise"])},
            reconciliation_endpoint=server.openrefine,
        )
    assert found["description"].tolist() == ["Twin Pines Supply, Boise"]


def test_schemathesis_finds_no_server_error(server, tmp_path):
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{server.url}/openapi.json",
        "--checks",
        "not_a_server_error",
        "--max-examples",
        "25",
        "--seed",
        "0",
        "--phases",
        "examples,coverage,fuzzing",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
