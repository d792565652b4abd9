import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler

from geon_lab.storage import load_estimator, save_estimator


class Model(BaseEstimator):
    def __init__(self, stage=None, sizes=(1, 2)):
        self.stage = stage
        self.sizes = sizes


@pytest.fixture
def model():
    model = Model(StandardScaler().fit([[0.0], [4.0]]), sizes=(3, 4))
    model.labels_ = np.array(["mug", 7], dtype=object)
    model.table_ = {1: [np.eye(2, dtype=np.float32)], "far": np.inf}
    return model


def test_parameters_and_learned_state_come_back(model, tmp_path):
    save_estimator(tmp_path / "my model", model, [StandardScaler])
    back = load_estimator(tmp_path / "my model", Model, [StandardScaler])
    assert back.sizes == (3, 4)
    assert back.labels_.tolist() == ["mug", 7]
    assert back.table_[1][0].dtype == np.float32
    assert back.table_["far"] == np.inf
    assert back.stage.transform([[4.0]]) == [[1.0]]


def test_a_failed_save_leaves_the_earlier_file_alone(model, tmp_path):
    path = tmp_path / "model.npz"
    save_estimator(path, model, [StandardScaler])
    before = path.read_bytes()
    with pytest.raises(ValueError, match="cannot save a StandardScaler"):
        save_estimator(path, model, [])
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"format": 99, "estimator": "{}"}, "format 99"),
        ({"format": 1, "estimator": np.array([{}], dtype=object)}, "allow_pickle"),
        ({"format": 1, "estimator": "[]"}, "holds a list"),
        ({"points": np.zeros(3)}, "not a saved"),
        (
            {
                "format": 1,
                "estimator": json.dumps({"stage": "Path", "parameters": {}, "learned": {}}),
            },
            "'Path', which is unknown",
        ),
    ],
)
def test_other_files_are_refused_by_cause(contents, cause, tmp_path):
    np.savez(tmp_path / "other.npz", **contents)
    with pytest.raises(ValueError, match=cause):
        load_estimator(tmp_path / "other.npz", Model, [])


def test_a_truncated_file_is_named(model, tmp_path):
    path = tmp_path / "cut.npz"
    save_estimator(path, model, [StandardScaler])
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match=r"cut\.npz"):
        load_estimator(path, Model, [StandardScaler])
