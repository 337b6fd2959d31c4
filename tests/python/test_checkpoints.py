import gc
import itertools
import json
import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from recorded import DATA, array_of, assert_same

import tensord

CHECKPOINTS = DATA / "checkpoints"
SHARD = ".data-00000-of-00001"


@pytest.fixture
def checkpoint(s):
    return s.checkpoint(v=s.variable([1.0, 2.0], name="v"))


def listing(folder):
    return sorted(os.listdir(folder))


@pytest.mark.parametrize("name", ["nested", "containers", "escaping", "shapes", "multi_shard", "sliced", "cycle"])
def test_reads_what_tensorflow_wrote(s, name):
    record = json.loads((CHECKPOINTS / f"{name}.json").read_text())
    root = s.load_checkpoint(CHECKPOINTS / name)
    saved = [node for node in record["objects"] if node.get("attributes")]
    assert saved
    for node in saved:
        variable = root
        for edge in node["path"]:
            variable = variable[edge]
        assert_same(variable.numpy(), array_of(record["tensors"][node["attributes"][0]["checkpoint_key"]]))
    assert len(s.object_metadata(CHECKPOINTS / name).objects) == len(record["objects"])
    assert (s.list_files(), list(s.describe().objects)) == ({}, [root.name])


def test_lists_a_name_based_checkpoint(s):
    tensors = json.loads((CHECKPOINTS / "name_based.json").read_text())["tensors"]
    assert dict(s.list_variables(CHECKPOINTS / "name_based")) == {key: each["shape"] for key, each in tensors.items()}


@pytest.mark.parametrize(
    "case", json.loads((CHECKPOINTS / "load_status.json").read_text()), ids=lambda case: case["case"]
)
def test_assertions_agree_with_tensorflow(s, case):
    root = s.checkpoint()
    for path, shape in case["live"].items():
        *edges, name = path.split("/")
        parent = root
        for edge in edges:
            parent = parent[edge] if edge in parent else parent.add_object(edge)
        dtype = "int64" if name in ("step", "save_counter") else "float32"
        parent.add_variable(name, shape, dtype, variable_name=path)
    prefix = case["checkpoint"] and CHECKPOINTS / case["checkpoint"]
    if case.get("restore_fails"):
        with pytest.raises(tensord.InvalidArgumentError, match=str(prefix)):
            root.read(prefix)
        return
    if prefix and case["live"] and not case["restored"]:  # TensorFlow lets this pass.
        with pytest.raises(tensord.FailedPreconditionError, match="matches none"):
            root.read(prefix)
        return
    status = root.read(prefix).expect_partial()
    assert len(status.report().restored) == len(case["restored"])
    for assertion in "assert_consumed", "assert_existing_objects_matched", "assert_nontrivial_match":
        if case[assertion]:
            assert getattr(status, assertion)() is status
        else:
            with pytest.raises(tensord.FailedPreconditionError):
                getattr(status, assertion)()


@pytest.mark.parametrize("in_session", [False, True])
def test_numbered_saves_keep_the_newest(s, checkpoint, tmp_path, monkeypatch, in_session):
    monkeypatch.chdir(tmp_path)
    assert s.latest_checkpoint("run é", in_session=in_session) is None
    for step in range(1, 4):
        s["v"].assign([step, step])
        assert checkpoint.save("run é/ckpt é", max_to_keep=2, in_session=in_session) == f"run é/ckpt é-{step}"
    files = [name.removeprefix("run é/") for name in s.list_files()] if in_session else listing("run é")
    assert files == ["checkpoint", *(f"ckpt é-{step}{suffix}" for step in (2, 3) for suffix in (SHARD, ".index"))]
    assert s.latest_checkpoint("run é", in_session=in_session) == "run é/ckpt é-3"
    checkpoint.restore("run é/ckpt é-2", in_session=in_session).assert_consumed()
    assert (s["v"].numpy().tolist(), int(checkpoint.save_counter)) == ([2, 2], 2)


def test_goes_on_in_a_folder_of_tensorflows(s, tmp_path):
    folder = shutil.copytree(CHECKPOINTS / "manager", tmp_path / "moved", ignore=shutil.ignore_patterns("*.json"))
    for given in folder / "checkpoint", folder / "ckpt-4.index", folder / f"ckpt-4{SHARD}":
        assert s.list_variables(given) == s.list_variables(folder)
    s.load_checkpoint(folder).save(folder / "ckpt", max_to_keep=2)
    assert [name for name in listing(folder) if name.endswith(".index")] == ["ckpt-4.index", "ckpt-5.index"]


def test_deletes_nothing_outside_its_folder(checkpoint, tmp_path):
    checkpoint.write(tmp_path / "outside")
    (tmp_path / "run").mkdir()
    (tmp_path / "run/checkpoint").write_text(
        'all_model_checkpoint_paths: "../outside" all_model_checkpoint_timestamps: 9'
    )
    checkpoint.save(tmp_path / "run/ckpt", max_to_keep=1)
    assert listing(tmp_path) == [f"outside{SHARD}", "outside.index", "run"]


def test_an_overwrite_drops_the_old_shards(s, checkpoint, tmp_path):
    for file in CHECKPOINTS.glob("multi_shard.[di]*"):
        shutil.copy(file, tmp_path)
    checkpoint.write(tmp_path / "multi_shard")
    assert listing(tmp_path) == [f"multi_shard{SHARD}", "multi_shard.index"]


def test_a_save_that_cannot_work_uses_no_number(checkpoint, tmp_path):
    (tmp_path / "checkpoint").write_text("nonsense")
    with pytest.raises(tensord.DataLossError, match="mend or remove"):
        checkpoint.save(tmp_path / "ckpt")
    with pytest.raises(ValueError, match="no prefix"):
        checkpoint.save(f"{tmp_path}/")
    with pytest.raises(ValueError, match="max_to_keep"):
        checkpoint.save(tmp_path / "ckpt", max_to_keep=0)
    assert "save_counter" not in checkpoint


def test_a_save_that_is_given_up_leaves_the_old_files(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    s["v"].assign([0, 0])
    with pytest.raises(ZeroDivisionError), tensord.call_options(progress=lambda _: 1 / 0):
        checkpoint.write(prefix)
    checkpoint.read(prefix)
    assert (s["v"].numpy().tolist(), len(listing(tmp_path)), s.list_files()) == ([1, 2], 2, {})


def test_errors_name_the_local_files(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    shard = tmp_path / f"ckpt{SHARD}"
    shard.write_bytes(bytes(shard.stat().st_size))
    with pytest.raises(tensord.DataLossError, match=prefix):
        checkpoint.read(prefix)
    shard.unlink()
    for given, missing in (prefix, shard), (tmp_path / "other", "other.index"), (tmp_path, "no state file"):
        with pytest.raises(FileNotFoundError, match=str(missing)):
            checkpoint.read(given)
    assert s.list_files() == {}


def test_values_wait_for_their_variables(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    root = s.object()
    with pytest.raises(tensord.FailedPreconditionError):
        tensord.Checkpoint(root).read(prefix, require="consumed")
    status = tensord.Checkpoint(root).read(prefix)
    assert status.report().warning
    assert not status.expect_partial().report().warning
    assert root.add_variable("v", (2,)).numpy().tolist() == [1, 2]
    root.add_variable("extra")
    assert status.initialize_or_restore() == 1

    other = s.checkpoint()
    assert other.read(prefix, defer=False).expect_partial().report().unused
    other.read(prefix).expect_partial()
    assert other.cancel_deferred_restores() == 1


def test_a_partial_restore_warns_when_its_status_goes(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    with pytest.warns(UserWarning, match=f"'{prefix}' has values that no variable took") as caught:
        s.checkpoint().read(prefix)
    assert [warning.filename for warning in caught] == [__file__]

    checkpoint.add_variable("extra")
    status = checkpoint.read(prefix)
    assert status.report().prefix == prefix
    with pytest.warns(UserWarning, match="has no value for 'extra/"):
        del status
        s.describe()


def test_no_warning_if_the_rest_is_expected_or_comes_later(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        checkpoint.restore(prefix)  # It lacks only the counter.
        s.checkpoint().read(prefix).expect_partial()
        later = s.checkpoint()
        status = later.read(prefix)
        later.add_variable("v", (2,))
        del status
        s.describe()
    assert caught == []


def test_a_deferred_error_names_the_local_file(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    later = s.checkpoint()
    later.read(prefix).expect_partial()
    with pytest.raises(tensord.InvalidArgumentError, match=f"'{prefix}.index'"):
        later.add_variable("v", (3,))


def test_complex_numbers_are_not_lost_in_silence(s, tmp_path):
    loaded = s.load_checkpoint(CHECKPOINTS / "dtypes")
    for save in loaded.write, loaded.save, tensord.frozen_saver(loaded).save:
        with pytest.raises(tensord.FailedPreconditionError, match=r"complex.*drop_unsupported"):
            save(tmp_path / "ckpt")
    assert s.load_checkpoint(loaded.write(tmp_path / "ckpt", drop_unsupported=True)).keys() == loaded.keys()
    assert "complex64" not in loaded.keys()  # noqa: SIM118


def test_load_checkpoint_overwrites_nothing(s, checkpoint, tmp_path):
    prefix = checkpoint.write(tmp_path / "ckpt")
    s["v"].assign([0, 0])
    with pytest.raises(tensord.AlreadyExistsError):
        s.load_checkpoint(prefix, checkpoint.name)
    assert not s["v"].numpy().any()


def test_a_frozen_saver_keeps_its_graph(s, checkpoint, tmp_path):
    saver = tensord.frozen_saver(checkpoint)
    checkpoint.add_variable("late")
    prefix = saver.save(tmp_path / "ckpt")
    s["v"].assign(np.zeros(2))
    saver.restore(prefix).assert_consumed()
    assert (s["v"].numpy().tolist(), s.load_checkpoint(prefix).keys()) == ([1, 2], ["v"])


def test_a_status_gives_up_its_name(s, checkpoint):
    def held():
        return [name for name in s.describe().objects if name.startswith("_tensord_")]

    checkpoint.read(None)
    status = checkpoint.read(None)
    gc.collect()
    assert held() == [status.report().name]
    s.detach()
    s.close()
    assert held() == []
    s.delete()


@pytest.mark.parametrize(("renames", "value"), [(0, 1), (1, 1), (2, 3), (3, 3)])
def test_a_crash_during_an_overwrite_leaves_one_version_whole(s, checkpoint, tmp_path, monkeypatch, renames, value):
    checkpoint.write(tmp_path / "live/c")
    s["v"].assign([3.0, 3.0])
    rename, counter = Path.replace, itertools.count()

    def copy_folder_and_rename(source, target):
        if next(counter) == renames:
            shutil.copytree(tmp_path / "live", tmp_path / "crashed")
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_folder_and_rename)
        checkpoint.write(tmp_path / "live/c")
    assert listing(tmp_path / "live") == ["c" + SHARD, "c.index"]
    s["v"].assign([0.0, 0.0])
    checkpoint.read(tmp_path / "crashed/c").assert_consumed()
    assert s.eval("v[0]") == value
