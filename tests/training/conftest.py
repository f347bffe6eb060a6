import pytest

import omrkit


@pytest.fixture(scope="session")
def brief():
    """Settings for a run of four small steps."""
    return {"epochs": 1, "epoch_size": 8, "batch_size": 2, "crop_size": 64, "workers": 0, "generated_share": 0}


@pytest.fixture(scope="session")
def short_run(samples, brief, tmp_path_factory):
    return omrkit.train(samples / "dataset", tmp_path_factory.mktemp("short") / "run", **brief, validations=2)
