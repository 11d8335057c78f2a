import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import start_preview_server
from ndotl.tools.cli import main

for module in "starlette", "uvicorn", "watchfiles":
    pytest.importorskip(module, reason="needs the preview extra")
client = pytest.importorskip("websockets.sync.client", reason="needs the preview extra")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    directory = tmp_path_factory.mktemp("served")
    (directory / "scene.yaml").write_text("scene: {objects: [{mesh: cube}]}\noutput: {size: 32}")
    with start_preview_server("scene.yaml", "--engine", "numpy", folder=directory) as address:
        yield urlsplit(address).netloc


def send_request(host, path="/", method="GET", **headers):
    connection = HTTPConnection(host)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def test_server_listens_on_loopback(host):
    assert host.startswith("127.0.0.1:")
    assert "default-src 'self'" in send_request(host).getheader("content-security-policy")
    assert send_request(host, Host="localhost:9000", Origin="http://localhost:9000").status == 200  # through a tunnel


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(host, headers):
    assert send_request(host, **headers).status == 403


@pytest.mark.parametrize("origin", [None, "http://example.test", "http://127.0.0.1:1"])
def test_websocket_rejects_other_origins(host, origin):
    from websockets.exceptions import InvalidStatus

    with pytest.raises(InvalidStatus, match="403"), client.connect(f"ws://{host}/frames", origin=origin, proxy=None):
        pass


def test_only_static_page_files_are_served(host):
    assert [send_request(host, path).status for path in ("/main.js", "/scene.yaml", "/../session.py")] == [
        200,
        404,
        404,
    ]
    assert send_request(host, "/main.js", "PUT").status == 405


def test_stale_requests_are_dropped(host):
    response_ids = []
    with client.connect(f"ws://{host}/frames", origin=f"http://{host}", proxy=None) as websocket:
        for request_id in range(1, 201):
            websocket.send(json.dumps({"id": request_id, "interactive": True}))
        while 200 not in response_ids:
            message = websocket.recv(30)
            response_ids.append(json.loads(message[4 : 4 + int.from_bytes(message[:4], "little")])["id"])
    assert response_ids == sorted(response_ids) and len(response_ids) < 100


def test_invalid_input_exits_immediately(tmp_path, capsys):
    (tmp_path / "empty.yaml").touch()
    with socket.create_server(("127.0.0.1", 0)) as occupied:
        for name, cause in ("missing.yaml", "no such file"), ("empty.yaml", "cannot listen on port"):
            with pytest.raises(SystemExit, match="2"):
                main(["preview", str(tmp_path / name), "--port", str(occupied.getsockname()[1])])
            assert cause in capsys.readouterr().err
