import json
import sys
from xml.etree import ElementTree

import pytest

from benchmarks import report, studies
from benchmarks.__main__ import main
from benchmarks.routes import ROUTES

TINY = ["--n", "100", "--seconds", "0", "--rounds", "2"]
STUDY = '''"""Bytes for an edit."""
def run(n):
    return {"edit": {"bytes": 12}, "baseline": {"bytes": 12 * n}}
'''


def run_main(tmp_path, *arguments):
    status = main([*arguments, *TINY, "--json", str(tmp_path / "run.json")])
    return status, json.loads((tmp_path / "run.json").read_text())


def test_a_run_checks_pictures_and_saves_ratios_with_the_hardware(tmp_path, capsys):
    status, run = run_main(tmp_path, "bulk", "--only", "ecsgl,floor-merged")
    case = run["workloads"]["bulk"]["ecsgl"]
    assert status == 0
    assert case["picture_matches"] == case["floor"] == "floor-merged"
    assert len(case["rounds"]) == 2
    printed = capsys.readouterr().out
    assert report.number(case["to_floor"]) in printed
    assert run["machine"]["renderer"] in printed
    labels = [text.text for text in ElementTree.parse(tmp_path / "run.svg").iterfind("{*}text")]
    assert {"bulk", f"{report.number(case['ms'])} ecsgl"} <= set(labels)


def test_a_case_that_cannot_start_fails_the_run(tmp_path, monkeypatch):
    monkeypatch.setitem(ROUTES, "ecsgl", ROUTES["ecsgl"]._replace(target="floor:Absent"))
    status, run = run_main(tmp_path, "bulk", "--only", "ecsgl")
    assert status == 1
    assert "Absent" in run["workloads"]["bulk"]["ecsgl"]["detail"]


def test_every_study_runs_and_is_compared_with_a_saved_run(tmp_path, monkeypatch, capsys):
    (tmp_path / "sample.py").write_text(STUDY)
    monkeypatch.setattr(studies, "__path__", [*studies.__path__, str(tmp_path)])
    _, run = run_main(tmp_path, *studies.names())
    assert all(study["rows"] for study in run["studies"].values())

    run["studies"]["sample"]["rows"]["baseline"]["bytes"] = 800
    (tmp_path / "saved.json").write_text(json.dumps(run))
    run_main(tmp_path, "sample", "--compare", str(tmp_path / "saved.json"))
    del sys.modules["benchmarks.studies.sample"]
    assert "| baseline | 1,200 (+50%) |" in capsys.readouterr().out


def test_ratios_are_taken_round_by_round_against_the_fastest_rival():
    def case(*rounds):
        return {"ms": sorted(rounds)[1], "rounds": rounds}

    bulk = {
        "ecsgl": case(3, 30, 90),
        "floor-merged": case(2, 20, 2),
        "floor-instanced": case(4, 4, 4),
    }
    moving = {
        "panda3d": case(30, 300, 900),
        "ursina": case(999, 999, 999),
        "pygfx-instanced": case(1, 1, 1),
    }
    report.add_ratios({"no_raster": True, "workloads": {"bulk": bulk, "moving": moving}})
    ours = bulk["ecsgl"]
    assert (ours["floor"], ours["to_floor"]) == ("floor-merged", 1.5)
    assert (ours["peer"], ours["speedup"]) == ("panda3d", 10)


@pytest.mark.parametrize("arguments", [["statik"], ["--only", "flor"], ["--compare", "absent"]])
def test_a_wrong_argument_is_named(arguments, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    assert arguments[-1] in capsys.readouterr().err


def test_a_mixed_program_is_timed_without_its_peer_also_tenfold_and_drawn(tmp_path, capsys):
    status, run = run_main(tmp_path, "bars", "--only", "ecsgl")
    cells = run["mixed"]["bars"]
    assert status == 0
    assert list(cells) == ["CPU side, ms", "ms at 10 times the count", "growth", "drawn, ms"]
    assert f" {report.number(cells['growth'])} |" in capsys.readouterr().out
