"""Data flows one way: read, infer, attach answers, write."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "omrkit"
LAYERS = [
    "errors", "files", "geometry", "drawing", "results", "reading", "inference", "text", "questions", "detector",
    "template", "datasets", "evaluation", "training", "output", "batch", "cli", "__main__", "__init__",
]  # fmt: skip
# Each is made inside a function or for types alone, so loading a lower layer never loads a higher one.
AGAINST_THE_FLOW = {
    ("inference", "omrkit.datasets.classes"),
    ("detector", "omrkit.batch.many"),
}
TRAINING_ONLY = {"torch", "torchvision", "lightning", "transformers", "super_gradients"}


def imports(layer):
    """Each module that the layer imports, and whether it does so as it loads."""
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                yield node.module, node in tree.body
            elif isinstance(node, ast.Import):
                yield from ((alias.name, node in tree.body) for alias in node.names)


def test_every_part_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    upward = [
        module
        for module, on_loading in imports(layer)
        if module.startswith("omrkit.")
        and LAYERS.index(module.split(".")[1]) > LAYERS.index(layer)
        and (on_loading or (layer, module) not in AGAINST_THE_FLOW)
    ]
    assert upward == []


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "training"])
def test_only_training_imports_torch(layer):
    assert not {module.split(".")[0] for module, _ in imports(layer)} & TRAINING_ONLY
