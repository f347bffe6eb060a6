"""A run's folder, and what it holds."""

import json
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from tqdm import tqdm

from omrkit import __version__
from omrkit.errors import UsageError
from omrkit.files import replacing
from omrkit.training.settings import Settings

FORMAT = 3  # an unfinished run of an earlier format holds the state of another model
REPORTS = ("metrics.csv", "curves.png", "batch.png", "learning-rate.png")


@dataclass(frozen=True)
class Run:
    """What `omrkit.train` returns. It stands for its folder wherever a path is wanted."""

    folder: Path

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def checkpoint(self) -> Path:
        """The averaged weights with the best F1, or the last ones where nothing was validated."""
        return self.folder / "best.pt"

    @property
    def state(self) -> Path:
        """All that `--resume` needs. It is there only while the run is unfinished."""
        return self.folder / "resume.ckpt"

    @property
    def record(self) -> Path:
        return self.folder / "settings.json"

    def write_record(self, dataset: Path | None, settings: Settings) -> None:
        record = {"format": FORMAT, "omrkit": __version__, "dataset": dataset, "settings": asdict(settings)}
        with replacing(self.record) as aside:
            aside.write_text(json.dumps(record, indent=2, default=str) + "\n", encoding="utf-8")

    def check_unused(self) -> None:
        """Raise UsageError if a new run would replace a trained one, or files that no run has written."""
        if self.checkpoint.exists() or self.state.exists():
            raise UsageError(
                f"{self.folder} already holds a run: pass --resume to go on with it, or choose another folder"
            )
        is_ours = self.record.is_file() and b'"omrkit":' in self.record.read_bytes()
        for name in () if is_ours else (self.record.name, *REPORTS):
            if (self.folder / name).exists():
                raise UsageError(f"a run would replace {self.folder / name}: choose another folder")

    @property
    def can_resume(self) -> bool:
        return not self.state.exists() or json.loads(self.record.read_bytes())["format"] == FORMAT

    def read_record(self) -> tuple[Path | None, Settings]:
        """The dataset's folder, if the run had one, and the settings."""
        try:
            record = json.loads(self.record.read_bytes())
            if record["format"] > FORMAT:
                raise ValueError("it is from a newer omrkit")
            return record["dataset"] and Path(record["dataset"]), Settings(**record["settings"])
        except (OSError, ValueError, KeyError, TypeError) as problem:
            raise UsageError(f"{self.record} cannot be read as a run's settings: {problem}") from problem


def say(message: str) -> None:
    """Progress, on standard error. Of several devices' processes, the first speaks for all."""
    if not int(os.environ.get("RANK", os.environ.get("LOCAL_RANK", "0"))):
        tqdm.write(message, file=sys.stderr)
