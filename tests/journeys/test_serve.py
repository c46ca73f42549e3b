"""Starting and stopping `lobsite serve`."""

import signal
import socket
import stat

import httpx
import pytest

from lobsite.models import Heartbeat
from tests.support.server import Server, is_alive
from tests.support.waiting import PATIENCE_SECONDS, wait_until


def test_it_starts_from_nothing_and_leaves_nothing_after_ctrl_c(tmp_path):
    with Server(tmp_path / "data", secret_key="", encryption_keys="", base_url="") as server:
        assert f"Lobsite is running at {server.url}" in server.log
        assert httpx.get(f"{server.url}/accounts/login/", timeout=PATIENCE_SECONDS).status_code == 200
        for name in ("secret_key", "encryption_keys"):
            assert stat.S_IMODE((server.data_dir / name).stat().st_mode) == 0o600
        processes = server.processes()

        server.process.send_signal(signal.SIGINT)

        assert server.process.wait(PATIENCE_SECONDS) == 0
        wait_until(lambda: not any(map(is_alive, processes)), "every process to end")
        assert "Traceback" not in server.log


def test_it_leaves_nothing_when_only_the_parent_is_killed(start_server):
    server = start_server()
    wait_until(Heartbeat.objects.exists, "a heartbeat")
    processes = server.processes()

    server.process.kill()

    wait_until(lambda: not any(map(is_alive, processes)), "every process to end")
    server.process.wait()


def test_it_names_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        result = Server(tmp_path / "data").run("serve", "--bind", f"127.0.0.1:{port}")

    assert result.returncode == 1
    assert result.stderr == f"lobsite: port {port} is in use. Choose another with --bind.\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [("base_url", "forms.example.com"), ("database_url", "mysql://u:hunter2@db/x"), ("encryption_keys", "hunter2")],
)
def test_it_names_a_bad_setting_in_one_line_without_its_value(tmp_path, name, value):
    result = Server(tmp_path / "data", **{name: value}).run("worker")

    assert result.returncode == 1
    assert result.stderr.startswith(f"lobsite: LOBSITE_{name.upper()} must be ")
    assert result.stderr.count("\n") == 1
    assert "hunter2" not in result.stderr
