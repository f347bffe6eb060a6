"""RetinaNet and DETR, against boxes drawn at known places."""

import numpy as np
import pytest
import torch

from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.errors import UsageError
from omrkit.training.backends import build_backend
from omrkit.training.backends.detr.loss import set_loss
from omrkit.training.backends.detr.network import NO_OBJECT, DetrOutputs, Guess
from omrkit.training.backends.protocol import NetworkSpec, Targets
from omrkit.training.backends.retinanet.sizing import anchor_sizes

BLANK = torch.full((2, 1, 64, 64), 255, dtype=torch.uint8)
BOX = [18.0, 18.0, 30.0, 30.0]


def targets(boxes, states, images=None):
    images = torch.tensor(images or [0] * len(states), dtype=torch.int64)
    return Targets(torch.tensor(boxes).reshape(-1, 4).float(), torch.tensor(states, dtype=torch.int64), images)


@pytest.fixture(scope="module", params=["retinanet", "detr"])
def backend(request):
    torch.manual_seed(0)
    return build_backend(NetworkSpec(request.param))


def test_a_batch_with_no_box_teaches_the_classes_and_nothing_else(backend):
    losses = backend.loss(backend(BLANK), targets([], []))
    assert losses["class"] > 0
    assert {name for name, loss in losses.items() if loss != 0} <= {"class", "first guess"}


def test_an_ignored_box_is_neither_an_object_nor_background(backend):
    raw = backend(BLANK)
    empty, ignored, real = (
        sum(backend.loss(raw, truth).values())
        for truth in (targets([], []), targets([BOX], [IGNORED], [1]), targets([BOX], [CHECKED], [1]))
    )
    assert ignored < empty < real


def test_the_stem_never_changes(backend):
    stem = backend.backbone_module().bn1
    before = stem.running_mean.clone()
    sum(backend.train().loss(backend(BLANK), targets([BOX], [CHECKED])).values()).backward()
    assert torch.equal(stem.running_mean, before)
    assert backend.backbone_module().conv1.weight.grad is None


def test_anchors_take_the_sizes_that_a_dataset_has():
    sizes = np.repeat([[40.0, 20.0], [9.0, 9.0], [16.0, 16.0]], [20, 50, 30], axis=0)
    assert anchor_sizes(sizes) == pytest.approx(np.array([[9, 9], [16, 16], [40, 20]]))
    assert anchor_sizes(np.full((5, 2), 14.0)) == pytest.approx(np.full((3, 2), 14))
    assert anchor_sizes(np.empty((0, 2))).shape == (3, 2)


@pytest.mark.parametrize(("name", "channels"), [("resnet50", [512, 1024]), ("resnet101", [512, 1024])])
def test_retinanet_takes_a_larger_backbone_and_mish(name, channels):
    network = build_backend(NetworkSpec("retinanet", name, mish=True))
    boxes, scores = network.decode(network(BLANK))
    assert network.backbone_module().channels == channels
    assert (boxes.shape, scores.shape) == ((2, 3 * (64 + 16), 4), (2, 3 * (64 + 16), 2))
    assert not any(isinstance(module, torch.nn.ReLU) for module in network.modules())


def test_an_unknown_backbone_is_refused_with_the_choices():
    with pytest.raises(UsageError, match="resnet18, resnet50, resnet101"):
        build_backend(NetworkSpec("retinanet", "vgg16"))


def test_the_backbone_phase_learns_which_states_a_crop_holds():
    torch.manual_seed(0)
    network, pixels = build_backend(NetworkSpec("retinanet")), BLANK.clone()
    pixels[1, :, 18:30, 18:30] = 0
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(15):
        loss = network.presence_loss(pixels, targets([BOX], [CHECKED], [1]))["presence"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    present = network.presence(network.backbone(pixels)[-1]).amax((2, 3)) > 0
    assert present.tolist() == [[False, False], [True, False]]


@pytest.mark.parametrize(
    ("answers", "right"),
    [
        pytest.param([CHECKED, NO_OBJECT], True, id="one query"),
        pytest.param([NO_OBJECT, CHECKED], True, id="the other query"),
        pytest.param([CHECKED, CHECKED], False, id="both"),
        pytest.param([UNCHECKED, NO_OBJECT], False, id="the wrong state"),
    ],
)
def test_detr_wants_a_box_between_two_cells_from_exactly_one(answers, right):
    anchors = torch.tensor([[8.0, 8, 16, 16], [24, 8, 16, 16]])
    guess = Guess(20 * torch.eye(3)[None, answers], torch.tensor([[[0.5, 0, 0, 0], [-0.5, 0, 0, 0]]]))
    losses = set_loss(DetrOutputs(guess, [guess], anchors), targets([[8, 0, 24, 16]], [CHECKED]))
    assert (losses["l1"].item(), losses["giou"].item()) == pytest.approx((0, 0), abs=1e-5)
    assert (losses["class"] < 1e-3) == right


@torch.no_grad()
@pytest.mark.parametrize(("x", "y"), [(40, 40), (392, 72), (200, 264)])
def test_detr_answers_for_ink_at_its_place_in_any_window(x, y):
    torch.manual_seed(0)
    detr, pixels = build_backend(NetworkSpec("detr")).eval(), torch.full((2, 1, 288, 448), 255, dtype=torch.uint8)
    detr.network.first_head.get_parameter("layers.1.weight")[CHECKED].normal_(0, 0.01)  # it starts at zero
    pixels[1, :, y - 6 : y + 6, x - 6 : x + 6] = 0
    boxes, scores = detr.decode(detr(pixels))
    box = boxes[1, (scores[1] - scores[0]).abs().sum(1).argmax()]
    assert len(boxes[1]) == 600 and ((box[:2] + box[2:]) / 2).tolist() == pytest.approx([x, y], abs=48)
