"""DETR (Carion et al., 2020) from the layers of transformers, changed so that it learns small boxes in minutes."""

from omrkit.training.backends.detr.backend import Detr as Detr
