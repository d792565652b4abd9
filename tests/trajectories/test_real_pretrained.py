"""`ViewRecognizer.pretrained()` with the real DINOv2, which it downloads. See `.ci/run full`."""

import pytest

from geon_lab import ViewRecognizer

pytestmark = pytest.mark.full


def test_pretrained_names_and_places_new_views_and_survives_saving(views, toy, tmp_path):
    pytest.importorskip("transformers", reason="needs the pretrained extra")
    recognizer = ViewRecognizer.pretrained().fit(*views(["mug", "can"], 30))
    recognizer.save(tmp_path / "views.npz")
    loaded = ViewRecognizer.load(tmp_path / "views.npz")
    for label in ("mug", "can"):
        belief, again = (model.observe(toy(label, 70)) for model in (recognizer, loaded))
        assert (belief.label, again.label) == (label, label)
        assert belief.angle == pytest.approx(70, abs=15)
        assert again.angle == pytest.approx(belief.angle)
