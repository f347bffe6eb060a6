import json
from dataclasses import replace

import pytest

from omrkit.errors import ModelError
from omrkit.inference.contract import Calibration, Contract, StoredJudge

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


def test_a_judge_has_an_entry_of_its_own_and_leaves_the_first_as_it_was():
    plain = Contract.from_metadata({"omrkit": json.dumps(VERSION_1)}, "m.onnx")
    entry = {"onnx": "AP8=", "calibration": {"presence_slope": 3, "presence_offset": 1, "state_slope": 2}}
    judged = Contract.from_metadata({"omrkit": json.dumps(VERSION_1), "omrkit.judge": json.dumps(entry)}, "m.onnx")
    assert judged == replace(plain, judge=StoredJudge(b"\x00\xff", Calibration(3, 1, 2)))
    assert (plain.final_calibration, judged.final_calibration) == (Calibration(2, -1, 1.5), Calibration(3, 1, 2))


@pytest.mark.parametrize(
    ("stored", "message"), [(json.dumps({**VERSION_1, "version": 99}), "upgrade omrkit"), ("{", "export it again")]
)
def test_other_metadata_names_the_way_out(stored, message):
    with pytest.raises(ModelError, match=message):
        Contract.from_metadata({"omrkit": stored}, "m.onnx")
