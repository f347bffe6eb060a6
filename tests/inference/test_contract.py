import json

import pytest

from omrkit.errors import ModelError
from omrkit.inference.contract import Calibration, Contract

VERSION_1 = {
    "version": 1,
    "architecture": "detr",
    "channels": 1,
    "input_size": 256,
    "size_multiple": 32,
    "long_side": 2000,
    "threshold": 0.4,
    "calibration": {"presence_slope": 2.0, "presence_offset": -1.0, "state_slope": 1.5},
}


def test_version_1_is_read_and_written_as_stored():
    contract = Contract.from_metadata({"omrkit": json.dumps(VERSION_1)}, "m.onnx")
    assert contract == Contract("detr", 1, 256, 32, 2000, 0.4, Calibration(2, -1, 1.5))
    assert json.loads(contract.to_metadata()["omrkit"]) == VERSION_1


@pytest.mark.parametrize(
    ("stored", "message"), [(json.dumps({**VERSION_1, "version": 99}), "upgrade omrkit"), ("{", "export it again")]
)
def test_other_metadata_names_the_way_out(stored, message):
    with pytest.raises(ModelError, match=message):
        Contract.from_metadata({"omrkit": stored}, "m.onnx")
