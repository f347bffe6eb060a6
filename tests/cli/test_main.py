import subprocess
import sys

import pytest

import omrkit
from omrkit.cli.main import main

COMMANDS = [[], ["synth"], ["train"], ["export"], ["evaluate"]]


@pytest.mark.parametrize("command", COMMANDS, ids=str)
def test_every_command_has_an_example_and_a_version(command, capsys):
    for option, expected in (("--help", f"\n  {' '.join(['omrkit', *command])} "), ("--version", omrkit.__version__)):
        with pytest.raises(SystemExit) as ended:
            main([*command, option])
        assert ended.value.code == 0
        assert expected in capsys.readouterr().out


def without(modules, *arguments):
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({modules})); from omrkit.cli.main import main; sys.exit(main())"
    )
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)


def test_help_needs_no_large_library():
    assert without(["numpy", "torch", "onnxruntime"], "train", "--help").returncode == 0


def test_without_the_extra_the_message_gives_the_command(samples, tmp_path):
    for call in (["train", samples / "dataset", "-o", tmp_path], ["export", "run", "-o", tmp_path / "model.onnx"]):
        done = without(["torch"], *call)
        assert (done.returncode, done.stdout) == (2, "")
        assert 'pip install ".[train]"' in done.stderr


def test_the_super_gradients_engine_names_the_documented_set_up(samples, tmp_path):
    done = without(["super_gradients"], "train", samples / "dataset", "-o", tmp_path, "--engine", "super-gradients")
    assert done.returncode == 2
    assert done.stderr.splitlines()[1].strip() in (samples.parent / "docs/fine-tuning.md").read_text().splitlines()


def test_an_error_is_one_line_and_an_exit_status(tmp_path, capsys):
    assert main(["export", str(tmp_path / "none.pt"), "-o", str(tmp_path / "model.onnx")]) == 2
    message = f"omrkit export: the checkpoint {tmp_path / 'none.pt'} cannot be read: No such file or directory\n"
    assert capsys.readouterr() == ("", message)
