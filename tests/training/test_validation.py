import pytest
from PIL import Image
from support.blobs import CLASSES, BlobRunner, scene

from skyspeck.core.card import Card, View
from skyspeck.datasets.load import load_dataset
from skyspeck.training.validation import validate, with_scores, with_second_opinion

CARD = Card("blobs", CLASSES, View(frame_size=640, object_sizes=(8, 24, 50)))


@pytest.mark.parametrize(("largest_seen", "wanted"), [(60, True), (200, False)])
def test_a_model_asks_for_a_second_opinion_only_if_that_finds_more(tmp_path, largest_seen, wanted):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    Image.fromarray(scene(640, 320, [(16, 16, 48, 48), (280, 120, 360, 200)])).save(tmp_path / "images/a.png")
    (tmp_path / "labels/a.txt").write_text("0 0.05 0.1 0.05 0.1\n0 0.5 0.5 0.125 0.25\n")
    (tmp_path / "classes.txt").write_text("\n".join(CLASSES))
    dataset, runner = load_dataset(tmp_path), BlobRunner(CARD, (7, largest_seen))

    card = with_second_opinion(with_scores(CARD, validate(runner, dataset)), runner, dataset)
    assert card.second_opinion is wanted
    assert card.scores["validation ap"] == pytest.approx(1)
