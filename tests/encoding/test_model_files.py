import json
import pickle

import numpy as np
import pytest

import tprd_cli
from tprd_cli.errors import InputError

X = np.linspace(0, 6, 20)


@pytest.fixture
def saved(tmp_path):
    tprd_cli.fit(X, np.sin(X) + 0.1 * np.cos(40 * X)).save(tmp_path / "m.tprd")
    return tmp_path / "m.tprd"


def rewrite(path, change, save=np.savez):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        save(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


@pytest.mark.parametrize("solver", ["exact", "approximate"])
@pytest.mark.parametrize("model", ["auto", "gpr", "tprd", "tprk", "robust"])
def test_a_loaded_model_predicts_the_same(tmp_path, model, solver):
    y = np.sin(X) + 0.1 * np.cos(40 * X) + 5 * (np.arange(20) == 7)
    fitted = tprd_cli.fit(X, y, model=model, solver=solver, seed=np.int64(1))
    fitted.save(tmp_path / "m")
    loaded = tprd_cli.load(tmp_path / "m")
    np.testing.assert_allclose(
        loaded.predict(X + 0.1).interval(), fitted.predict(X + 0.1).interval()
    )
    np.testing.assert_allclose(loaded.outlier_probability, fitted.outlier_probability, atol=1e-9)
    assert loaded.hyperparameters == fitted.hyperparameters


def test_a_cut_or_altered_file_is_refused_or_unharmed(saved):
    content, expected = saved.read_bytes(), tprd_cli.load(saved).predict(X).mean
    for at in range(0, len(content), 37):
        saved.write_bytes(content[:at])
        with pytest.raises(InputError, match="damaged"):
            tprd_cli.load(saved)
        saved.write_bytes(content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :])
        try:
            np.testing.assert_array_equal(tprd_cli.load(saved).predict(X).mean, expected)
        except InputError as error:
            assert "damaged" in str(error)


def test_a_newer_format_is_refused(saved):
    rewrite(saved, lambda header, arrays: header.update(tprd_format=3))
    with pytest.raises(InputError, match=r"format 3.*upgrade"):
        tprd_cli.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda header, arrays: header.update(kind="os.system"),
        lambda header, arrays: header["predictor"]["candidates"][0]["target"].update(spread=0.0),
        lambda header, arrays: header["predictor"]["candidates"][0]["errors"].update(part="eval"),
        lambda header, arrays: arrays.pop("0.theta"),
        lambda header, arrays: arrays.update(y=arrays["y"][:-1]),
        lambda header, arrays: arrays.update(y=np.full(20, np.nan)),
        lambda header, arrays: arrays.update(y=arrays["y"].astype(object)),
    ],
)
def test_parts_that_do_not_fit_are_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(InputError, match="damaged"):
        tprd_cli.load(saved)


def test_pickles_and_compressed_archives_are_refused(saved):
    rewrite(saved, lambda header, arrays: None, np.savez_compressed)
    for content in (saved.read_bytes(), pickle.dumps({"tprd_format": 1})):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="not a tprd model"):
            tprd_cli.load(saved)
