"""Saving and opening when things go wrong, and the journal behind autosave."""

import errno
import io
import json
import os
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from gsbl_engine import Dataset, InputError, Project, Settings, discover, open_project, save_project
from gsbl_engine.export.summary import result_json
from gsbl_engine.project import archive
from gsbl_engine.project.contents import Inputs
from gsbl_engine.project.encoding import INDEX, VERSION
from gsbl_engine.project.journal import Journal

SAMPLE = Path(__file__).with_name("saved") / f"version-{VERSION}.gsbl"


def dataset(name, rows=300):
    values = np.random.default_rng(len(name)).normal(size=rows)
    values[:3] = np.nan, np.inf, -0.0
    return Dataset.from_arrays(name, np.arange(rows), {"θ": values})


@pytest.fixture
def saved(tmp_path):
    save_project(Project.of([dataset("long"), dataset("short", 5)]), path := tmp_path / "a.gsbl")
    return path


def rewrite(path, change):
    """`change` alters the dictionary of members."""
    with ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with ZipFile(path, "w", ZIP_DEFLATED) as new:
        for name, content in members.items():
            new.writestr(name, content)


def retype(path, old, new):
    def change(members):
        assert old.encode() in members[INDEX]
        members[INDEX] = members[INDEX].replace(old.encode(), new.encode())

    rewrite(path, change)


def test_a_run_is_whole_without_the_tables_that_its_settings_name(tmp_path):
    time, rng = np.linspace(0, 5, 60), np.random.default_rng(0)
    data = [
        Dataset.from_arrays(f"k{k}", time, {"x": np.exp(-k * time / 4) + rng.normal(0, 0.01, 60)})
        for k in range(1, 5)
    ]
    conditions, members = tmp_path / "conditions.csv", tmp_path / "members.csv"
    conditions.write_text("dataset,k\nk1,1\nk2,2\nk3,3\nk4,4\n")
    rows = (f"k{k},{-k / 4 + shift}\n" for k in range(1, 5) for shift in (-0.01, 0, 0.01))
    members.write_text("dataset,x\n" + "".join(rows))
    tables = {"conditions_table": str(conditions), "ensemble_table": str(members)}
    result = discover(data, Settings(degree=2, effort="quick", **tables))
    save_project(Project.of(data, result), tmp_path / "a.gsbl")
    conditions.unlink()
    members.unlink()
    opened = open_project(tmp_path / "a.gsbl").run().result
    assert opened.laws.conditions.values.ravel().tolist() == [1, 2, 3, 4]
    assert opened.ensemble.members == 3
    assert result_json(opened) == result_json(result)


def test_numbers_come_back_bit_for_bit_in_strict_json(saved):
    found = open_project(saved).inputs.datasets
    assert found == [dataset("long"), dataset("short", 5)]
    assert not found[0].time.flags.writeable
    with ZipFile(saved) as file:
        for name in file.namelist():
            if name.endswith(".json"):
                json.loads(file.read(name), parse_constant=pytest.fail)


def test_a_field_that_the_file_lacks_takes_its_default(saved):
    retype(saved, '"draws":1000,', "")
    retype(saved, ',"enabled":true', "")
    inputs = open_project(saved).inputs
    assert (inputs.settings, len(inputs.datasets)) == (Settings(), 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (f'"version":{VERSION}', f'"version":{VERSION + 1}', "newer GSBL Workbench"),
        ('"draws":', '"invented_later":', "newer GSBL Workbench"),
        ('"$type":"Entry"', '"$type":"Reporter"', "newer GSBL Workbench"),
        ('"gsbl-project"', '"slides"', "not a project"),
        ('"enabled":true', '"enabled":"yes"', "damaged"),
        ('"draws":1000', '"draws":-1', "damaged"),
        ('"datasets/', '"absent/', "damaged"),
        ('"runs":[]', '"runs":' + "[" * 5000 + "]" * 5000, "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_that_cannot_be_read_whole_is_refused(saved, old, new, cause):
    retype(saved, old, new)
    with pytest.raises(InputError, match=f"Cannot open a.gsbl: .*{cause}"):
        open_project(saved)


@pytest.mark.parametrize("kind", ["objects", "overstated"])
def test_an_array_must_be_the_numbers_that_it_claims(saved, kind):
    file = io.BytesIO()
    if kind == "objects":
        np.save(file, np.full(300, None))
    else:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(file, header)
    rewrite(saved, lambda all: all.update({n: file.getvalue() for n in all if ".npy" in n}))
    with pytest.raises(InputError, match="damaged"):
        open_project(saved)


def test_a_file_cut_short_or_with_a_changed_byte_is_never_misread(saved):
    whole, expected = saved.read_bytes(), open_project(saved).inputs
    for length in range(0, len(whole), 211):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged or cut short"):
            open_project(saved)
    refused = 0
    for place in range(4, len(whole), 23):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            found = open_project(saved).inputs
        except InputError:
            refused += 1
        else:  # the byte was one that means nothing, such as a date
            assert (found.datasets, found.settings) == (expected.datasets, expected.settings)
    assert refused > 200


def test_other_files_are_named_for_what_they_are(tmp_path):
    (tmp_path / "table.gsbl").write_text("t,x\n0,1\n")
    (tmp_path / "folder.gsbl").mkdir()
    causes = {"table": "not a project", "folder": "not a project", "absent": "no such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            open_project(tmp_path / f"{name}.gsbl")


def test_a_project_past_the_limit_is_neither_opened_nor_written(saved, monkeypatch):
    before = saved.read_bytes()
    monkeypatch.setattr(archive, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="holds 3 MB, and the limit is 1"):
        save_project(Project.of([dataset("big", 200_000)]), saved)
    assert saved.read_bytes() == before
    rewrite(saved, lambda members: members.update({"arrays/zeros.npy": bytes(2_000_000)}))
    with pytest.raises(InputError, match="holds 2 MB, and the limit is 1"):
        open_project(saved)


@pytest.mark.parametrize(
    ("call", "code", "cause"),
    [
        ("numpy.lib.format.write_array", errno.ENOSPC, "the disk is full"),
        ("os.fsync", errno.ENOSPC, "the disk is full"),
        ("pathlib.Path.open", errno.EACCES, "folder is read-only"),
    ],
)
def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, monkeypatch, call, code, cause):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    before = saved.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(InputError, match=cause):
        patch.setattr(call, fail)
        save_project(Project.of([dataset("other")]), saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_only_old_drafts_are_cleared_away(saved):
    old, new = (saved.with_name(f".gsbl-{digit * 12}.tmp") for digit in "0f")
    old.touch(), new.touch(), os.utime(old, (0, 0))
    save_project(open_project(saved), saved)
    assert set(saved.parent.iterdir()) == {saved, new}


def test_runs_are_found_by_name_or_number_and_numbers_are_never_reused():
    project = open_project(SAMPLE)
    first, last = project.runs[0], project.runs[-1]
    assert project.run() is project.run(first.name) is project.run(1) is first
    added = project.without([last.number]).with_run(first.result, name=first.name).run()
    assert (added.number, added.name) == (last.number + 1, f"{first.name} (2)")
    with pytest.raises(InputError, match=f"no run 'x'. Its runs are '{first.name}', "):
        project.run("x")


def test_the_journal_writes_only_what_is_new_and_stays_small(tmp_path):
    journal, big = Journal(tmp_path), dataset("big", 100_000)
    for step in range(45):
        datasets = [big, *(dataset("n" * k, 5) for k in range(1, step))]
        journal.write(Project(Inputs.of(datasets, Settings(seed=step))))
        found = Journal(tmp_path).read().inputs
        assert (found.datasets, found.settings.seed) == (datasets, step)
        sizes = [path.stat().st_size for path in sorted(tmp_path.iterdir())]
        assert len(sizes) <= 20
        assert sizes[0] > 1e6 > sum(sizes[1:])
    journal.write(Project(replace(found, entries=())))
    assert len(list(tmp_path.iterdir())) == 1
