"""The data set that is made on Dask."""

import json
import os
import runpy
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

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


def test_labels_boxes_depths_and_cameras_agree(alone, example):
    assert len(contents(alone)) == len(set(contents(alone).values())) == 4 * COUNT
    notes = json.loads((alone / "000001.json").read_text())
    labels, depth = (np.array(Image.open(alone / f"000001.{x}.png")) for x in ("label", "depth"))
    rows, columns = np.nonzero((labels == 0) & (depth > 0))
    rays = np.linalg.solve(notes["K"], [columns, rows, np.ones(len(rows))])
    pose = np.array(notes["extrinsics"])
    floor = pose[:3, :3].T @ (rays * depth[rows, columns] / 1000 - pose[:3, 3:])
    assert_near(floor[1], 0, 0.01)
    assert labels.any()
    for thing in notes["objects"]:
        left, top, right, bottom = thing["box"]
        (label,) = [key for key, name in example["CLASSES"].items() if name == thing["class"]]
        inside = labels[top:bottom, left:right]
        inside[inside == label] = 0
    assert not labels.any()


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
