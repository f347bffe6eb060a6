import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

from omrkit.datasets.coco import read_dataset, read_scored_pages
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.errors import DatasetError, UsageError

BOXES = [[10, 10, 20, 22], [40, 10, 50, 22]]  # the first is checked, the second is not


def save(root, labels="annotations.json", images="images", names=("a.png",), written="{}", ids=(1, 2), categories=None):
    """Write one label file with its images, and return a function that edits it."""
    content = {"images": [], "annotations": []}
    categories = categories or dict(zip(ids, ["checked", "unchecked"], strict=True))
    content["categories"] = [{"id": key, "name": name} for key, name in categories.items()]
    (root / images).mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names):
        Image.new("L", (80, 60), 255).save(root / images / name)
        content["images"].append({"id": number, "file_name": written.format(name), "width": 80, "height": 60})
        for category, box in zip(ids, BOXES, strict=True):
            content["annotations"].append({"image_id": number, "category_id": category, "bbox": [*box[:2], 10, 12]})
    path = root / labels
    path.parent.mkdir(exist_ok=True)

    def edit(change=lambda content: None, encoding="utf-8"):
        change(content)
        path.write_text(json.dumps(content), encoding=encoding)

    edit()
    return edit


def assert_is_the_page(page):
    assert page.boxes.tolist() == BOXES
    assert page.states.tolist() == [CHECKED, UNCHECKED]


@pytest.mark.parametrize(
    "layout",
    [
        pytest.param({}, id="one file"),
        pytest.param({"labels": "val.json"}, id="only a validation file"),
        pytest.param({"labels": "my labels.json", "images": "."}, id="beside the images"),
        pytest.param({"labels": "annotations/instances_default.json", "images": "images/default"}, id="CVAT"),
        pytest.param({"labels": "result.json", "written": "images\\{}", "ids": (0, 1)}, id="Label Studio"),
        pytest.param({"labels": "result.json", "written": "../../media/upload/3/{}"}, id="Label Studio's server path"),
        pytest.param({"written": "C:\\Users\\ann\\scans\\{}"}, id="another machine's path"),
        pytest.param({"names": ["M\u00fcller.png"], "written": "Mu\u0308ller.png"}, id="labelled on a Mac"),
        pytest.param({"names": ["Mu\u0308ller.png"], "written": "M\u00fcller.png"}, id="copied from a Mac"),
        pytest.param({"ids": (7, 3), "categories": {3: "Empty", 7: "Ticked"}}, id="other names and order"),
        pytest.param({"ids": ("1", 2.0), "categories": {1: "checked", "2": "unchecked"}}, id="ids as text"),
    ],
)
def test_each_tool_s_layout_gives_the_same_page(tmp_path, layout):
    save(tmp_path, **layout)
    (page,) = read_scored_pages(tmp_path)
    assert_is_the_page(page)


@pytest.mark.parametrize(
    ("train", "val"),
    [
        pytest.param(("train.json", "images"), ("val.json", "images"), id="tutorial"),
        pytest.param(("train.json", "images"), ("test.json", "images"), id="a test part and no validation part"),
        pytest.param(
            ("train/_annotations.coco.json", "train"), ("valid/_annotations.coco.json", "valid"), id="Roboflow"
        ),
        pytest.param(
            ("annotations/instances_Train.json", "images/Train"),
            ("annotations/instances_Validation.json", "images/Validation"),
            id="CVAT",
        ),
        (("training.json", "images"), ("validation.json", "images")),
        (("train.json", "images"), ("dev.json", "images")),
        (("train_val.json", "images"), ("test.json", "images")),
        (("annotations/instances_Training.json", "images"), ("annotations/instances_Testing.json", "images")),
    ],
)
def test_a_dataset_s_own_split_is_kept_and_classes_go_by_name(tmp_path, train, val):
    save(tmp_path, *train, names=["a.png", "b.png"], categories={0: "checkboxes", 1: "selected", 2: "unselected"})
    save(tmp_path, *val, names=["c.png"], ids=(2, 1), categories={1: "unselected", 2: "selected"})
    dataset = read_dataset(tmp_path)
    assert [page.path.name for page in dataset.train] == ["a.png", "b.png"]
    assert (
        [page.path.name for page in dataset.val]
        == [page.path.name for page in read_scored_pages(tmp_path)]
        == ["c.png"]
    )
    for page in dataset.train + dataset.val:
        assert_is_the_page(page)


@pytest.mark.parametrize("classes", ["checked,unchecked", "skip,checked,unchecked"])
def test_classes_describe_the_training_file_with_or_without_its_empty_parent(tmp_path, classes):
    save(tmp_path, "train.json", ids=(9, 10), categories={10: "b", 0: "parent", 9: "a"})
    save(tmp_path, "val.json", names=["c.png"], ids=(2, 1), categories={1: "b", 2: "a"})
    assert_is_the_page(read_dataset(tmp_path, classes).val[0])
    assert_is_the_page(read_scored_pages(tmp_path, classes)[0])
    with pytest.raises(UsageError, match=r"'a', 'b'.*--classes"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("top", [".", "forms"], ids=["its content", "the folder itself"])
def test_a_zipped_dataset_is_read_as_it_is(tmp_path, top):
    save(tmp_path / "zipped" / top)
    (tmp_path / "zipped/__MACOSX").mkdir()
    (page,) = read_dataset(shutil.make_archive(tmp_path / "forms", "zip", tmp_path / "zipped")).train
    assert_is_the_page(page.load())


def test_a_faulty_zip_is_named_and_stays_in_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "forms.zip", "w") as archive:
        archive.writestr("annotations.json", "{")
        archive.writestr("../" * 20 + str(tmp_path / "strayed.txt"), "")
    with pytest.raises(DatasetError, match=r"annotations\.json in .*forms\.zip cannot be read"):
        read_dataset(tmp_path / "forms.zip")
    assert not (tmp_path / "strayed.txt").exists()
    (tmp_path / "cut.zip").write_bytes((tmp_path / "forms.zip").read_bytes()[:50])
    with pytest.raises(DatasetError, match=r"cut\.zip cannot be unpacked"):
        read_dataset(tmp_path / "cut.zip")


def test_a_file_of_several_pages_is_refused_as_its_labels_name_no_page(tmp_path):
    save(tmp_path, names=["a.tif"])
    page = Image.new("L", (80, 60), 255)
    page.save(tmp_path / "images/a.tif", save_all=True, append_images=[page])
    with pytest.raises(DatasetError, match=r"a\.tif has 2 pages"):
        read_dataset(tmp_path)


def test_a_skipped_class_is_background(tmp_path):
    save(tmp_path, categories={1: "signature", 2: "box"})
    assert read_scored_pages(tmp_path, "skip,unchecked")[0].boxes.tolist() == BOXES[1:]


def test_classes_meant_for_a_model_leave_plain_names_alone(tmp_path):
    save(tmp_path)
    assert_is_the_page(read_scored_pages(tmp_path, "unchecked,checked", names_first=True)[0])
    with pytest.raises(UsageError, match="would make the class 'checked'"):
        read_scored_pages(tmp_path, "unchecked,checked")


def test_one_file_is_split_by_page_and_by_seed(tmp_path):
    save(tmp_path, names=[f"{number}.png" for number in range(10)])

    def parts(seed):
        dataset = read_dataset(tmp_path, seed=seed)
        return [{page.path for page in part} for part in (dataset.train, dataset.val)]

    train, val = parts(0)
    assert (len(train), len(val), len(train | val)) == (8, 2, 10)
    assert parts(0) == [train, val] != parts(1)
    assert len(read_scored_pages(tmp_path)) == 10


def test_every_problem_is_reported_at_once(tmp_path):
    def spoil(content):
        content["images"][1]["width"] = 160
        content["annotations"][6]["bbox"] = [75, 10, 10, 10]
        content["annotations"][7]["bbox"] = [0.1, 0.2, 0.01, 0.01]
        content["annotations"][8]["category_id"] = 5
        content["annotations"][9]["bbox"] = None
        content["annotations"].append({"image_id": 99, "category_id": 1, "bbox": [1, 1, 5, 5]})

    save(tmp_path, names=["a.png", "b.png", "c.png", "d.png", "e.png"])(spoil)
    (tmp_path / "images/a.png").unlink()
    (tmp_path / "images/c.png").write_bytes(b"not a picture")
    with pytest.raises(DatasetError) as caught:
        read_dataset(tmp_path)
    for problem in [
        "a.png is missing",
        "b.png is 80x60 px, but its labels say 160x60",
        "c.png",
        "outside the 80x60 px page",
        "less than a pixel",
        "category 5",
        "not the four numbers",
        "image id 99",
    ]:
        assert problem in str(caught.value)


@pytest.mark.parametrize(("text", "message"), [("{", "cannot be read as JSON"), ("[]", "in COCO format")])
def test_a_file_that_is_not_coco_is_named(tmp_path, text, message):
    (tmp_path / "annotations.json").write_text(text)
    with pytest.raises(DatasetError, match=rf"annotations\.json.*{message}"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_loosely_written_values_mean_the_same(tmp_path, encoding):
    def loosen(content):
        content["images"][0].update(width=None, height=" 60.00", id="0.00")
        content["annotations"][0].update(bbox=["10.0", 10, "10", 12], iscrowd="0")

    save(tmp_path)(loosen, encoding)
    assert_is_the_page(read_scored_pages(tmp_path)[0])


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        ("images", {"width": "80 px"}, "the size of a.png has '80 px' in place of a number"),
        ("annotations", {"bbox": [10, "10,5", 10, 12]}, "has '10,5' in place of a number"),
        ("annotations", {"bbox": [float("nan"), 10, 10, 12]}, "has nan in place of a number"),
        ("annotations", {"attributes": {"rotation": "90°"}}, "has '90°' in place of a number"),
    ],
)
def test_text_that_is_no_plain_number_is_named(tmp_path, section, values, message):
    save(tmp_path)(lambda content: content[section][0].update(values))
    with pytest.raises(DatasetError, match=message):
        read_scored_pages(tmp_path)


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [(0.0, BOXES[0]), (90, [9, 11, 21, 21]), ("270.0", [9, 11, 21, 21]), (30, [7.67, 8.30, 22.33, 23.70])],
)
def test_a_box_turned_in_cvat_is_read_as_its_upright_bounds(tmp_path, degrees, expected):
    save(tmp_path)(lambda content: content["annotations"][0].update(attributes={"rotation": degrees}))
    assert read_scored_pages(tmp_path)[0].boxes[0].tolist() == pytest.approx(expected, abs=0.01)


def test_a_partly_labelled_page_is_scored_but_not_trained_on(tmp_path):
    save(tmp_path, names=["a.png", "b.png"])(lambda content: content["images"][0].update(complete=False))
    assert [page.complete for page in read_scored_pages(tmp_path)] == [False, True]
    assert [page.path.name for page in read_dataset(tmp_path).train] == ["b.png"]


@pytest.mark.parametrize("kind", ["turned by EXIF", "16-bit", "transparent"])
def test_a_page_loads_as_a_viewer_shows_it(tmp_path, kind):
    save(tmp_path)
    shown = np.full((60, 80), 255, np.uint8)
    shown[10:22, 10:20] = 0
    exif = Image.Exif()
    if kind == "turned by EXIF":
        picture, exif[0x0112] = Image.fromarray(np.rot90(shown)), 6
    elif kind == "16-bit":
        picture = Image.fromarray(shown.astype(np.uint16) * 257)
    else:
        picture = Image.fromarray(np.dstack([np.zeros_like(shown), 255 - shown]))
    picture.save(tmp_path / "images/a.png", exif=exif)
    loaded = read_scored_pages(tmp_path)[0].load()
    assert np.array_equal(loaded.pixels, shown)
    assert_is_the_page(loaded)


def test_what_is_written_reads_back(tmp_path):
    boxes, states = [*BOXES, [75, 50, 85, 58], [90, 0, 99, 9]], [CHECKED, UNCHECKED, IGNORED, CHECKED]
    with CocoWriter(tmp_path) as writer:
        paths = [writer.add("../a.png", Image.new("L", (80, 60), shade), boxes, states) for shade in (100, 200)]
    pages = read_scored_pages(tmp_path)
    assert [page.path for page in pages] == paths
    assert {path.parent for path in paths} == {tmp_path / "images"}
    assert [page.load().pixels[0, 0] for page in pages] == [100, 200]
    assert pages[1].boxes.tolist() == [*BOXES, [75, 50, 80, 58]]
    assert pages[1].states.tolist() == states[:3]


def test_the_writer_leaves_existing_labels_alone(tmp_path):
    save(tmp_path)
    with pytest.raises(UsageError, match="already exists"):
        CocoWriter(tmp_path)
    assert_is_the_page(read_scored_pages(tmp_path)[0])


def test_datasets_need_only_the_base_install():
    modules = "omrkit.datasets.coco, omrkit.datasets.coco_writer, omrkit.evaluation.scoring"
    code = f"import sys, {modules}; print(*{{'torch', 'pycocotools', 'cv2', 'matplotlib'}} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(
    ("used", "other"),
    [("annotations/instances_default.json", "annotations/instances_batch2.json"), ("train.json", "train_old.json")],
)
def test_a_label_file_that_is_left_out_is_named(tmp_path, caplog, used, other):
    save(tmp_path, used, "images", names=["a.png", "b.png"])
    save(tmp_path, other, "images", names=["c.png"])
    (tmp_path / "eval_results.json").write_text("{}")
    assert len(read_scored_pages(tmp_path)) == 2
    assert [other in message for message in caplog.messages] == [True]


def test_a_box_that_is_labelled_twice_counts_once(tmp_path):
    save(tmp_path)
    labels = json.loads((path := tmp_path / "annotations.json").read_bytes())
    path.write_text(json.dumps(labels | {"annotations": 2 * labels["annotations"]}))
    assert_is_the_page(read_scored_pages(tmp_path)[0])


def test_a_label_file_is_read_from_its_own_folder(tmp_path, monkeypatch):
    save(tmp_path, "annotations/instances_default.json", "images", names=["a.png"])
    monkeypatch.chdir(tmp_path / "annotations")
    assert len(read_scored_pages("instances_default.json")) == 1
