import ipaddress

import psutil
import pytest

from tests.commands import detect_forms, has_ended, lines_in, results_of, start, strips, wait_for

pytest.importorskip("ray")


def is_loopback(address):
    address = ipaddress.ip_address(address)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def described(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def test_a_local_ray_stays_on_loopback_and_outlives_a_killed_worker(tmp_path):
    strips(tmp_path / "in", 60)
    (tmp_path / "in/030-empty.pdf").touch()
    strips(tmp_path / "stored" / "a #1 100%", 2)
    expected = results_of(detect_forms("in", "stored", "--format", "jsonl", cwd=tmp_path, status=1).stdout)
    stored = (tmp_path / "stored").as_uri()
    for index, result in enumerate(expected[-2:]):
        result["source"] = f"{stored}/a%20%231%20100%25/00{index}.png"

    run = start("in", stored, "-o", "out.jsonl", "--ray", "local", "--jobs", "2", cwd=tmp_path)
    try:
        wait_for(lambda: lines_in(tmp_path / "out.jsonl.part") or run.poll() is not None)
        processes = run.children(recursive=True)
        actor = next(process for process in processes if described(process).startswith("ray::MapWorker"))
        sockets = [socket for process in [run, *processes] for socket in process.net_connections()]
        commands = list(map(described, processes))
        actor.kill()
        messages = run.communicate()[1]
    finally:
        if run.poll() is None:
            run.kill()
    assert sockets
    assert all(is_loopback(end.ip) for socket in sockets for end in (socket.laddr, socket.raddr) if end)
    assert not any("dashboard.py" in command for command in commands)  # it would ask cloud metadata services
    assert run.returncode == 1, messages
    assert results_of((tmp_path / "out.jsonl").read_text()) == expected
    wait_for(lambda: all(map(has_ended, processes)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["s3://bucket/scans"], "only --ray reads"), (["a.pdf", "--ray", "ray://x"], "--ray auto")],
)
def test_what_cannot_work_is_refused_before_any_connection(arguments, message):
    assert message in detect_forms(*arguments, status=2).stderr
