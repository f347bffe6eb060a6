"""The one place that owns onnxruntime sessions."""

import hashlib
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from omrkit.errors import ModelError, UsageError
from omrkit.geometry import Floats, Pixels
from omrkit.inference.contract import BOXES, INPUT, METADATA_KEY, PORTRAITS, SCORES, VERDICTS, Contract

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Forms are private. onnxruntime reads this when it is imported, by us or by whoever comes first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

BUNDLED = Path(__file__).parents[1] / "weights" / "yolo-nas-n.onnx"
TUTORIAL_THRESHOLD = 0.7
# CUDA lacks kernels for int8 graphs. With this option, their weights are turned to float as the model loads.
FLOAT_WEIGHTS = ("session.disable_quant_qdq", "1")
# The two packages share their files, so whichever was installed last has overwritten the other.
GPU_INSTALL = 'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'


def available_cores() -> int:
    """The cores that this process may use: its affinity, cut to its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroups 2 and 1
        try:
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names).split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return min(cores, math.ceil(quota / period))
    return cores


class Model:
    """An exported network. It is safe to share between threads, and pickles as its path and settings."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        threads: int | None = None,
        classes: str | Sequence[str] | None = None,
    ) -> None:
        self.path = BUNDLED if path is None else Path(path).absolute()
        self.name = self.path.stem
        self.device = device
        self._settings = (None if path is None else self.path, device, threads, classes)
        try:
            content = self.path.read_bytes()
        except OSError as problem:
            raise ModelError(f"the model {path or self.path} cannot be read: {problem.strerror}") from problem
        self.sha256 = hashlib.sha256(content).hexdigest()
        threads = threads or available_cores()
        self._session = open_session(content, self.path.name, device, threads)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._class_columns: Floats | None = None
        if METADATA_KEY in metadata:
            self.contract = Contract.from_metadata(metadata, self.path.name)
        else:
            self.contract, self._class_columns = _describe_tutorial_model(self._session, self.path.name, classes)
        if self.contract.judge:
            self._judge = open_session(self.contract.judge.onnx, self.path.name, device, threads)

    @property
    def needs_classes(self) -> bool:
        """Whether the file leaves it to `classes` to say which class is which."""
        return self._class_columns is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._settings

    def run(self, images: Pixels) -> tuple[Floats, Floats]:
        """From [batch, channels, height, width] to boxes [batch, K, 4] and scores [batch, K, 2]."""
        if self._class_columns is None:
            boxes, scores = self._session.run([BOXES, SCORES], {INPUT: images})
            return boxes, scores
        name = self._session.get_inputs()[0].name
        outputs = [self._session.run(None, {name: image[None, ::-1] / np.float32(255)}) for image in images]
        boxes, scores = (np.concatenate(output) for output in zip(*outputs, strict=True))
        return boxes, (scores[..., None] * self._class_columns).max(-2)

    def judge(self, portraits: Pixels) -> Floats:
        """Logits [N, 3] for checked, unchecked and nothing. Only for a model whose contract has a judge."""
        return self._judge.run([VERDICTS], {PORTRAITS: portraits})[0]


def open_session(content: bytes, name: str, device: str, threads: int) -> "InferenceSession":
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    kind, _, index = device.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise UsageError(f"the device is cpu, cuda or cuda:N, not {device!r}")
    providers: list[Any] = ["CPUExecutionProvider"]
    options = onnxruntime.SessionOptions()
    if kind == "cuda":
        if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
            raise UsageError(f"{device} was asked for, but this onnxruntime is built without CUDA: run {GPU_INSTALL}")
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip has installed
        options.add_session_config_entry(*FLOAT_WEIGHTS)
        # Pages differ in size, and the default search would time every algorithm again for each new size.
        providers = [("CUDAExecutionProvider", {"device_id": int(index or 0), "cudnn_conv_algo_search": "HEURISTIC"})]
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a block for every input size seen
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the cores decode between runs
    try:
        session = onnxruntime.InferenceSession(content, options, providers=providers, enable_fallback=False)
    except Exception as problem:  # onnxruntime's errors share no base class
        raise ModelError(f"{name} cannot be loaded as an ONNX model on {device}: {problem}") from problem
    if kind == "cuda" and "CUDAExecutionProvider" not in session.get_providers():
        raise UsageError(f"{device} was asked for, but CUDA did not start: check the GPU's driver, CUDA and cuDNN")
    return session


def _describe_tutorial_model(
    session: "InferenceSession", name: str, classes: str | Sequence[str] | None
) -> tuple[Contract, Floats]:
    """The contract of a file exported as the super-gradients tutorial does it, and its [classes, 2] map to states."""
    inputs, outputs = session.get_inputs(), [output.shape for output in session.get_outputs()]
    shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type == "tensor(float)" else []
    square = len(shape) == 4 and shape[1] == 3 and isinstance(shape[2], int) and shape[2] == shape[3]
    if not square or [len(output) for output in outputs] != [3, 3]:
        raise ModelError(f"{name} is neither from omrkit export nor a YOLO-NAS file with raw boxes and scores")
    if classes is None:
        raise ModelError(f"{name} does not say which class is which: pass --classes, as in --classes checked,unchecked")
    from omrkit.datasets.classes import parse_classes

    states = parse_classes(classes)
    blank = {inputs[0].name: np.zeros((1, *shape[1:]), np.float32)}
    count = outputs[1][2] if isinstance(outputs[1][2], int) else session.run(None, blank)[1].shape[2]
    if count != len(states):
        raise ModelError(f"{name} has {count} classes, but --classes gives {len(states)}")
    contract = Contract("yolo-nas", channels=3, input_size=shape[2], long_side=shape[2], threshold=TUTORIAL_THRESHOLD)
    return contract, np.array([[state == "checked", state == "unchecked"] for state in states], np.float32)
