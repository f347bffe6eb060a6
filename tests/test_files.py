import subprocess
import sys

import pytest

from omrkit.errors import UsageError
from omrkit.files import atomic_write, locked


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(mode, tmp_path):
    (path := tmp_path / "a.html").touch()
    path.chmod(mode)
    with atomic_write(path) as file:
        file.write(b"new")
        assert (tmp_path / ".a.part.html").stat().st_mode & 0o777 == 0o600
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)
    assert list(tmp_path.iterdir()) == [path]


def test_processes_that_write_one_file_take_turns(tmp_path):
    (path := tmp_path / "count").write_text("0")
    script = (
        "import pathlib, sys; from omrkit.files import atomic_write; path = pathlib.Path(sys.argv[1])\n"
        "for _ in range(200):\n"
        "    with atomic_write(path) as file: file.write(b'%d' % (int(path.read_text()) + 1))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, path]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert path.read_text() == "600"


def test_a_lock_ends_with_its_process(tmp_path):
    script = (
        "import pathlib, sys; from omrkit.files import locked\n"
        "with locked(pathlib.Path(sys.argv[1]), wait=False): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(UsageError, match="another run is writing"), locked(tmp_path / "out", wait=False):
            pass
        holder.kill()
    with locked(tmp_path / "out", wait=False):
        pass
    assert not list(tmp_path.iterdir())
