"""The data set that is made on Dask."""

import json
import os
import runpy
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask
from pycocotools.coco import COCO

from tests.cluster import dask_client
from tests.support import ROOT, assert_near

COUNT, SIZE = 6, (64, 48)


@pytest.fixture
def example():
    """Its live globals."""
    return runpy.run_path(str(ROOT / "examples" / "dataset.py"))["make"].__globals__


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """The data set as one undisturbed process makes it."""
    folder = tmp_path_factory.mktemp("alone")
    runpy.run_path(str(ROOT / "examples" / "dataset.py"))["make"](folder, COUNT, size=SIZE)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_labels_depths_and_cameras_agree(alone):
    assert len(contents(alone)) == len(set(contents(alone).values())) == 4 * COUNT + 1
    notes = json.loads((alone / "000001.json").read_text())
    labels, depth = (np.array(Image.open(alone / f"000001.{x}.png")) for x in ("label", "depth"))
    rows, columns = np.nonzero((labels == 0) & (depth > 0))
    rays = np.linalg.solve(notes["K"], [columns, rows, np.ones(len(rows))])
    pose = np.array(notes["extrinsics"])
    floor = pose[:3, :3].T @ (rays * depth[rows, columns] / 1000 - pose[:3, 3:])
    assert_near(floor[1], 0, 0.01)


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools's own.
def test_pycocotools_reads_masks_that_add_up_to_the_labels(alone):
    coco = COCO(alone / "coco.json")
    assert coco.getImgIds() == list(range(COUNT))
    for number, things in coco.imgToAnns.items():
        labels = sum(coco.annToMask(thing) * thing["category_id"] for thing in things)
        np.testing.assert_array_equal(labels, Image.open(alone / f"{number:06}.label.png"))
    for thing in coco.anns.values():
        runs = coco.annToRLE(thing)
        assert (mask.toBbox(runs).tolist(), mask.area(runs)) == (thing["bbox"], thing["area"])
    fractions = [thing["visible_fraction"] for thing in coco.anns.values()]
    assert 0 < min(fractions) < max(fractions) == 1


def test_a_worker_killed_in_mid_job_loses_no_frame(alone, example, tmp_path):
    sample, mark = example["sample"], tmp_path / "killed"

    def fatal(app, number):
        files = sample(app, number)
        if number == 3 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return files

    example["sample"] = fatal
    with dask_client() as client:
        assert example["make"](tmp_path / "set", COUNT, client.get_executor(), SIZE) == COUNT
    assert mark.exists()
    assert contents(tmp_path / "set") == contents(alone)


def test_a_run_stopped_in_mid_write_is_finished_by_the_next(alone, example, tmp_path, monkeypatch):
    write = Path.write_bytes

    def cut_short(path, content):
        if len([*tmp_path.iterdir()]) == 4 * 4 + 1:
            write(path, content[:10])
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", cut_short)
        with pytest.raises(KeyboardInterrupt):
            example["make"](tmp_path, COUNT, size=SIZE)
    assert dict(contents(tmp_path).items() - contents(alone).items()).keys() == {".partial"}
    assert example["make"](tmp_path, COUNT, size=SIZE) == 2
    assert contents(tmp_path) == contents(alone)
