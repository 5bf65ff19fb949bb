import numpy as np
from PIL import Image
from support.blobs import BlobRunner, scene

import skyspeck


def test_boxes_are_drawn_around_their_objects_in_a_turned_and_shrunk_photo(tmp_path, monkeypatch):
    upright = scene(480, 320, [(300, 200, 340, 240)])
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down
    Image.fromarray(upright).rotate(180).save(path := tmp_path / "a.png", exif=exif)
    found = skyspeck.Detector(BlobRunner(), scale=1)(path)
    monkeypatch.setattr("skyspeck.jobs.draw.LARGEST_DRAWING", 240)
    drawn = np.abs(np.asarray(skyspeck.draw(path, found), int) - upright[::2, ::2]).max(2) > 60
    assert drawn[99, 152:168].all() and not drawn[104:116, 154:166].any()
