"""RetinaNet (Lin et al., 2017) from torchvision's parts, cut down to the sizes that checkboxes come in."""

from omrkit.training.backends.retinanet.backend import RetinaNet as RetinaNet
