import io
import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from PIL import Image

import omrkit
from omrkit.errors import ModelError, UsageError
from tests.commands import blank_pdf, endless_pdf, has_ended, strip, strips, wait_for, worker_reading


def test_results_are_those_of_detect_in_input_order(detector, samples, tmp_path):
    paths = [samples / "scan.pdf", *strips(tmp_path, 4), samples / "filled.pdf"]
    assert list(detector.detect_many(paths, jobs=2)) == [detector.detect(path) for path in paths]


def test_every_kind_of_source_is_read_and_can_be_drawn(detector, tmp_path):
    path = strip(tmp_path / "a.png")
    with Image.open(path) as image:
        sources = [path.read_bytes(), io.BytesIO(path.read_bytes()), image, [image, image], np.asarray(image)]
        results = list(detector.detect_many(sources, jobs=1))
    assert [len(result.pages) for result in results] == [1, 1, 1, 2, 1]
    assert {result.pages[0].draw().size for result in results} == {(1400, 64)}


def test_an_image_may_be_closed_once_it_is_handed_over(detector, tmp_path):
    def images():
        for path in strips(tmp_path, 3):
            image = Image.open(path)
            yield image
            image.close()

    assert [result.pages[0].width for result in detector.detect_many(images(), jobs=2)] == [1400, 1401, 1402]


def test_a_file_that_fails_is_a_result(detector, tmp_path):
    good, empty = strip(tmp_path / "good.png"), tmp_path / "empty.pdf"
    empty.touch()
    errors = [result.error for result in detector.detect_many([empty, tmp_path / "gone.pdf", good], jobs=1)]
    assert errors == [f"{empty} is empty", f"{tmp_path / 'gone.pdf'} cannot be read: there is no such file", None]


def test_an_endless_stream_is_read_lazily_and_closing_it_ends_the_workers(detector, tmp_path):
    before = set(psutil.Process().children())
    results = detector.detect_many(itertools.repeat(strip(tmp_path / "a.png")), jobs=2)
    assert set(psutil.Process().children()) == before
    assert [result.error for result in itertools.islice(results, 3)] == [None] * 3
    workers = set(psutil.Process().children()) - before
    results.close()
    assert len(workers) == 2
    assert all(map(has_ended, workers))


@pytest.mark.parametrize(("pages", "workers"), [(1, 1), (40, 2)])
def test_one_file_gets_only_as_many_workers_as_its_pages_need(detector, tmp_path, pages, workers):
    before = set(psutil.Process().children())
    results = detector.detect_many([blank_pdf(tmp_path / "a.pdf", range(600, 600 + pages))], jobs=2)
    assert [page.width for page in next(results).pages] == list(range(600, 600 + pages))
    assert len(set(psutil.Process().children()) - before) == workers
    results.close()


def test_a_page_that_crashes_its_worker_twice_fails_only_its_file(detector, tmp_path):
    bad, good = endless_pdf(tmp_path / "bad.pdf"), strip(tmp_path / "good.png")
    with ThreadPoolExecutor() as threads:
        results = threads.submit(list, detector.detect_many([bad, good], jobs=1))
        while (worker := wait_for(lambda: results.done() or worker_reading(psutil.Process(), bad))) is not True:
            worker.kill()
            wait_for(lambda worker=worker: has_ended(worker))
    failure, document = results.result()
    assert failure.error.startswith(f"{bad} crashed its worker twice")
    assert "Killed" in failure.error
    assert document == detector.detect(good)


def test_a_worker_killed_from_outside_costs_nothing(detector, tmp_path):
    paths = strips(tmp_path, 4)
    before = set(psutil.Process().children())
    results = detector.detect_many(paths, jobs=1)
    first = next(results)
    (worker,) = set(psutil.Process().children()) - before
    worker.kill()
    assert [first, *results] == [detector.detect(path) for path in paths]


def test_a_model_that_is_replaced_during_a_batch_is_refused(detector, tmp_path):
    model = tmp_path / "model.onnx"
    model.write_bytes(detector.model.path.read_bytes())
    results = omrkit.Detector(model).detect_many([strip(tmp_path / "a.png")])
    model.write_bytes(model.read_bytes() + b"\x32\x01x")  # the same network, with a doc_string
    with pytest.raises(ModelError, match="another model"):
        next(results)


def test_a_threshold_that_was_set_later_holds_in_the_workers(tmp_path):
    detector = omrkit.Detector()
    detector.threshold = 0.91
    (result,) = detector.detect_many([path := strip(tmp_path / "a.png")])
    assert (result, result.model.threshold) == (detector.detect(path), 0.91)


def test_a_script_needs_no_main_guard(tmp_path):
    strips(tmp_path, 2)
    (tmp_path / "script.py").write_text(
        "import omrkit\n"
        "print('begun')\n"
        "for result in omrkit.Detector().detect_many(['000.png', '001.png'], jobs=2):\n"
        "    print(result.source, result.pages[0].width)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("begun\n000.png 1400\n001.png 1401\n", "")


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [("a.pdf", {}, "several sources"), ([], {"jobs": 0}, "at least 1"), ([], {"pages": "1-3"}, "list of page numbers")],
)
def test_a_wrong_call_is_refused_at_once(detector, sources, options, message):
    with pytest.raises(UsageError, match=message):
        detector.detect_many(sources, **options)
