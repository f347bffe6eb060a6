"""Runs `detect-forms` as a user does, and makes inputs for it."""

import json
import os
import resource
import subprocess
import sys
import time
import zlib
from functools import partial

import psutil
import pypdf
from PIL import Image, ImageDraw

DETECT_FORMS = [sys.executable, "-m", "omrkit.cli.detect_forms"]
# As it is for users, whatever a CI machine sets: output is buffered, and modules are compiled once.
ENVIRONMENT = os.environ | {"PYTHONUNBUFFERED": "", "PYTHONDONTWRITEBYTECODE": ""}
PATIENCE = 120  # seconds before a test gives up; nothing is timed


def detect_forms(*arguments, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "env": ENVIRONMENT} | options
    done = subprocess.run([*DETECT_FORMS, *map(str, arguments)], timeout=PATIENCE, check=False, **options)
    assert "Traceback" not in done.stderr
    assert done.returncode in ((0, 1) if status is None else [status]), done.stderr
    return done


def start(*arguments, **options):
    command = [*DETECT_FORMS, *map(str, arguments)]
    return psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, env=ENVIRONMENT, **options)


def with_room_for(size):
    """Options for a run in which no file can grow past so many bytes. Python would leave its .pyc files cut short."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    return {"preexec_fn": limit, "env": ENVIRONMENT | {"PYTHONDONTWRITEBYTECODE": "1"}}


def results_of(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def lines_in(path):
    try:
        return path.read_bytes().count(b"\n")
    except FileNotFoundError:
        return 0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def worker_reading(parent, path):
    """The process under `parent` that has the file open, if there is one."""
    for child in parent.children(recursive=True):
        try:
            if any(file.path == str(path) for file in child.open_files()):
                return child
        except psutil.Error:
            continue
    return None


def strip(path, width=1400):
    """A narrow page, which is quick to read. Its width tells it from others."""
    image = Image.new("L", (width, 64), 255)
    pen = ImageDraw.Draw(image)
    for left in (100, 300, 500):
        pen.rectangle((left, 22, left + 18, 40), outline=0, width=2)
        pen.text((left + 28, 22), "Option", font_size=16)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, "PNG")
    return path


def strips(folder, count):
    return [strip(folder / f"{index:03}.png", 1400 + index) for index in range(count)]


def blank_pdf(path, widths):
    writer = pypdf.PdfWriter()
    for width in widths:
        writer.add_blank_page(width, 30)
    writer.write(path)
    return path


def endless_pdf(path):
    """A page that takes many minutes to draw: one large shape, stroked and filled again and again."""
    zigzag = " ".join(f"{index % 2 * 600} {index * 0.39:.1f} l" for index in range(2000))
    shape = f"0 0 m {zigzag} B".encode()
    content = zlib.compress(b"/X Do " * 3000)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</XObject<</X 5 0 R>>>>>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(content), content),
        b"<</Subtype/Form/BBox[0 0 612 792]/Length %d>>stream\n%b\nendstream" % (len(shape), shape),
    ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    path.write_bytes(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF\n")
    return path
