"""Input past a stated limit is refused before the memory that it asks for is taken."""

import gc
import struct
import subprocess
import sys
import zlib

import pytest
from support.labelled import FILES, on_disk, put

from skyspeck.core.progress import silent
from skyspeck.datasets.discover import discover
from skyspeck.datasets.formats.files import INDEX_FILE_LIMIT, LABEL_FILE_LIMIT, uncollected
from skyspeck.datasets.formats.labels import MOST_FAULTS
from skyspeck.datasets.load import read_splits

UNDER_A_CAP = """
import re, resource, sys
from pathlib import Path
from skyspeck import SkyspeckError
from skyspeck.datasets.load import load_dataset

taken = int(re.search(r"VmSize:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) << 10
resource.setrlimit(resource.RLIMIT_AS, (taken + (100 << 20),) * 2)
for folder in sys.argv[1:]:
    try:
        load_dataset(folder)
    except SkyspeckError as error:
        print(error)
"""


def grown(file, size):
    with file.open("r+b") as opened:
        opened.truncate(size)


def png_header(side):
    chunks = (b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0), b"IDAT")
    framed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is set from /proc")
def test_each_limit_holds_with_100_mb_to_spare(tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12))
    grown(on_disk(tmp_path / "limit of 32 MB", "visdrone"), LABEL_FILE_LIMIT + 1)
    grown(on_disk(tmp_path / "limit of 1024 MB", "coco"), INDEX_FILE_LIMIT + 1)
    on_disk(tmp_path / "nested over 32", "voc", "<annotation>" + "<a>" * 5_000_000)
    on_disk(
        tmp_path / "XML entity",
        "voc",
        f'<!DOCTYPE a [<!ENTITY e0 "a">{laughs}]><annotation>&e12;</annotation>',
    )
    for cause, text in (("limit of 1 MB", "#" * 2**21), ("class name", f"a0: &a0 x\n{aliases}names: *a12")):
        on_disk(tmp_path / cause, "yolo")
        put(tmp_path / cause / "data.yaml", text)
    on_disk(tmp_path / "500 megapixels", "dota")
    put(tmp_path / "500 megapixels/images/a.png", png_header(23_000))

    folders = sorted(tmp_path.iterdir())
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *folders], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for folder, message in zip(folders, run.stdout.splitlines(), strict=True):
        assert folder.name in message.replace(str(folder), "")


def test_a_file_of_nonsense_is_not_listed_line_by_line(tmp_path):
    on_disk(tmp_path, "visdrone", "1,1,5,5,1,4,0,0\n" + "x\n" * 10_000)
    (dataset,) = read_splits(discover(tmp_path), ["all"], silent).values()
    assert len(dataset.problems) == MOST_FAULTS


@pytest.mark.parametrize("format", FILES)
def test_reading_leaves_nothing_that_only_the_collector_frees(tmp_path, format):
    """It is switched off meanwhile, so a cycle for each file would make memory grow with all the text."""
    on_disk(tmp_path, format)
    layout = discover(tmp_path)
    read_splits(layout, ["all"], silent)
    with uncollected():
        gc.collect(0)
        read_splits(layout, ["all"], silent)
        assert gc.collect(0) == 0
