"""Forms are private: importing omrkit and detecting must open no connection, from Python or from a library."""

import os
import shutil
import subprocess
import sys

import pytest

DETECT = """
import sys, omrkit
detector = omrkit.Detector()
print(sum(len(detector.detect(path).checkboxes) for path in sys.argv[1:]))
"""
WATCH = """
import sys
sys.addaudithook(lambda event, _: event.startswith(("socket.", "urllib.")) and print(event, file=sys.stderr))
"""
OWN_SOCKET = "import socket; socket.socket().close()"  # shows that the watch sees one; it connects to nothing


def run(command, samples):
    paths = [samples / name for name in ("scan.pdf", "filled.pdf", "photo.jpg")]
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    return subprocess.run([*command, *paths], capture_output=True, text=True, check=True, env=unset)


def test_python_opens_no_socket(samples):
    assert "socket." in run([sys.executable, "-c", WATCH + OWN_SOCKET], samples).stderr
    done = run([sys.executable, "-c", WATCH + DETECT], samples)
    assert int(done.stdout) > 100
    assert "socket." not in done.stderr and "urllib." not in done.stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_no_library_opens_a_socket_in_any_thread_or_worker(samples, tmp_path):
    def calls(*arguments):
        run(
            [
                "strace",
                "-f",
                "--seccomp-bpf",
                "-o",
                tmp_path / "calls",
                "-e",
                "trace=socket,connect",
                sys.executable,
                *arguments,
            ],
            samples,
        )
        return (tmp_path / "calls").read_text()

    assert "AF_INET" in calls("-c", OWN_SOCKET)
    assert "AF_INET" not in calls("-c", DETECT)
    assert "AF_INET" not in calls("-m", "omrkit.cli.detect_forms")
