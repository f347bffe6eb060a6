"""The recipe of Konfuzio's checkbox tutorial, on omrkit's reading of a dataset."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from super_gradients import Trainer, setup_device
from super_gradients.training import models
from super_gradients.training.datasets.data_formats.default_formats import XYXY_LABEL
from super_gradients.training.datasets.datasets_utils import worker_init_reset_seed
from super_gradients.training.datasets.detection_datasets.detection_dataset import DetectionDataset
from super_gradients.training.losses import PPYoloELoss
from super_gradients.training.metrics import DetectionMetrics_050
from super_gradients.training.models.detection_models.pp_yolo_e import PPYoloEPostPredictionCallback
from super_gradients.training.transforms import transforms
from super_gradients.training.utils.callbacks import Callback, PhaseContext
from super_gradients.training.utils.collate_fn import CrowdDetectionCollateFN
from torch.utils.data import DataLoader, RandomSampler

from omrkit.datasets.coco import Dataset, DatasetPage
from omrkit.datasets.labelled import IGNORED
from omrkit.errors import UsageError
from omrkit.reading import open_source
from omrkit.training.checkpoint import Checkpoint
from omrkit.training.machine import choose_device, choose_workers
from omrkit.training.settings import Settings
from omrkit.training.super_gradients.weights import TUTORIAL_SIZE

CLASSES = ["checked", "unchecked"]
# The tutorial's.
EPOCHS = 20
BATCH_SIZE = 2
MIN_EPOCH = 512  # pages
LEARNING_RATE = 1e-3
COARSEST_STRIDE = 32  # px


class _Pages(DetectionDataset):
    def __init__(self, pages: Sequence[DatasetPage], size: int, augmented: bool) -> None:
        self.pages, square = pages, (size, size)
        steps = [
            transforms.DetectionMosaic(input_dim=square),
            transforms.DetectionRandomAffine(0.5, scales=(0.9, 1.1), shear=0, target_size=square),
            transforms.DetectionHSV(prob=1, hgain=1, vgain=6, sgain=6),
            transforms.DetectionHorizontalFlip(0.5),
            transforms.DetectionVerticalFlip(0.5),
        ] * augmented
        steps += [
            transforms.DetectionPaddedRescale(square),
            transforms.DetectionStandardize(max_value=255),
            transforms.DetectionTargetsFormatTransform(square, output_format="LABEL_CXCYWH"),
        ]
        super().__init__(
            str(pages[0].path.parent),
            XYXY_LABEL,
            transforms=steps,
            all_classes_list=CLASSES,
            ignore_empty_annotations=augmented,
            target_fields=["target", "crowd_target"],
            output_fields=["image", "target", "crowd_target"],
            verbose=False,
        )

    def _setup_data_source(self) -> int:
        return len(self.pages)

    def _load_annotation(self, sample_id: int) -> dict[str, Any]:
        page = self.pages[sample_id]
        rows, ignored = np.c_[page.boxes, page.states.clip(min=0)].astype(np.float32), page.states == IGNORED
        shape = (round(page.height), round(page.width))
        return {"target": rows[~ignored], "crowd_target": rows[ignored], "img_path": page, "resized_img_shape": shape}

    def _load_image(self, image_path: DatasetPage) -> np.ndarray:
        """Upright and in BGR, in the pixels that the boxes are given in."""
        with open_source(image_path.path) as file, file.page(1) as page:
            pixels = page.render(1.0, colour=True).pixels
        rows = np.linspace(0, len(pixels) - 1, round(image_path.height)).round().astype(int)  # a fax's are not square
        return np.ascontiguousarray(np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3))[rows, :, ::-1])


class _Ending(Callback):
    """The library can stop only between epochs, and after Ctrl-C it returns as if it had finished."""

    def __init__(self, minutes: float | None) -> None:
        self.deadline = time.monotonic() + 60 * (minutes or math.inf)
        self.out_of_time = self.interrupted = False

    def on_validation_loader_end(self, context: PhaseContext) -> None:
        self.out_of_time = time.monotonic() > self.deadline
        context.update_context(stop_training=self.out_of_time)

    def on_training_end(self, context: PhaseContext) -> None:
        self.interrupted = context.stop_training and not self.out_of_time


def run_recipe(data: Dataset, folder: Path, settings: Settings, start: Checkpoint | None) -> Path:
    """Train, or go on from what `folder` holds, and give the path of ckpt_best.pth."""
    device, size = choose_device(settings.device, 1), settings.long_side or TUTORIAL_SIZE
    if size % COARSEST_STRIDE or device.index:
        raise UsageError("super-gradients needs a --long-side that is a multiple of 32, and cpu or cuda as --device")
    on_gpu = device.type == "cuda"
    setup_device(device="cuda" if on_gpu else "cpu", num_gpus=int(on_gpu))
    torch.manual_seed(settings.seed)
    network = models.get(str(settings.arch).replace("-", "_"), num_classes=len(CLASSES))
    if start:
        network.load_state_dict(start.weights)

    train, val = _Pages(data.train, size, augmented=True), _Pages(data.val, size, augmented=False)
    loading: dict[str, Any] = {
        "batch_size": settings.batch_size or BATCH_SIZE,
        "num_workers": choose_workers(device, 1) if settings.workers is None else settings.workers,
        "collate_fn": CrowdDetectionCollateFN(),
        "worker_init_fn": worker_init_reset_seed,
        "pin_memory": on_gpu,
    }
    sampler = RandomSampler(train, num_samples=settings.epoch_size or max(MIN_EPOCH, len(train)))
    latest = max(folder.glob("*/ckpt_latest.pth"), default=None)
    ending = _Ending(settings.minutes)
    parameters = _parameters(settings, on_gpu) | {"run_id": latest and latest.parent.name, "phase_callbacks": [ending]}
    trainer = Trainer(folder.name, ckpt_root_dir=str(folder.parent))
    trainer.train(network, parameters, DataLoader(train, sampler=sampler, **loading), DataLoader(val, **loading))
    if ending.interrupted:
        raise KeyboardInterrupt
    return Path(trainer.checkpoints_dir_path, "ckpt_best.pth")


def _parameters(settings: Settings, on_gpu: bool) -> dict[str, Any]:
    rate = settings.learning_rate or LEARNING_RATE
    decoding = PPYoloEPostPredictionCallback(
        score_threshold=0.01, nms_threshold=0.7, nms_top_k=1000, max_predictions=300
    )
    return {
        "max_epochs": settings.epochs or EPOCHS,
        "initial_lr": rate,
        "warmup_initial_lr": rate / 2,
        "lr_warmup_epochs": 1,
        "warmup_mode": "LinearEpochLRWarmup",
        "lr_mode": "CosineLRScheduler",
        "cosine_final_lr_ratio": 0.01,
        "optimizer": "AdamW",
        "optimizer_params": {"weight_decay": 1e-4},
        "zero_weight_decay_on_bias_and_bn": True,
        "ema": True,
        "ema_params": {"decay": 0.9999, "decay_type": "threshold"},
        "mixed_precision": on_gpu,
        "loss": PPYoloELoss(num_classes=len(CLASSES), use_static_assigner=False),
        "valid_metrics_list": [DetectionMetrics_050(len(CLASSES), decoding, normalize_targets=True, score_thres=0.1)],
        "metric_to_watch": "F1@0.50",
        "average_best_models": False,  # it fails with today's torch
        "sg_logger_params": {"monitor_system": False},
        "seed": settings.seed,
    }
