import subprocess
import sys

import pytest

CODE = """
from omrkit.batch.worker import can_fork, in_background
done = []
for turn in range(200):
    with in_background(lambda: done.append(turn)):
        pass
    assert done[-1] == turn and can_fork()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_work_in_the_background_leaves_no_thread_to_bar_a_fork():
    subprocess.run([sys.executable, "-c", CODE], check=True)
