import shutil
import tarfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from fairrepro.data import generated, ieat
from fairrepro.errors import InputError
from fairrepro.ieat import association_test, measurements, models, stimuli
from fairrepro.ieat.battery import BATTERY
from fairrepro.ieat.preprocessing import paper_pixels
from fairrepro.ieat.study import Study
from fairrepro.io.downloads import Remote
from fairrepro.io.folders import project_root
from fairrepro.io.images import list_images
from fairrepro.records import Record, read_record


@pytest.fixture
def folders():
    root = generated.ieat_folder("xyab")
    return [root / name for name in "xyab"]


def run_study(images, model, preprocessing="paper"):
    tables = measurements.associations.function(images, model, preprocessing, "cpu")
    record = Record(
        "", "", 1, {"model": model.name, "preprocessing": preprocessing}, {}, {}, tables
    )
    files = measurements.census.function(images, "cpu")["files"]
    return Study(images.tests, files, [record]).results()


def test_streaming_matches_whole_matrices_and_sees_each_picture_once(folders):
    # One picture is a target and an attribute, and another is in its set twice.
    shutil.copy(folders[0] / "0.png", folders[3] / "target.png")
    shutil.copy(folders[2] / "0.png", folders[2] / "again.png")
    (folders[1] / "5.png").unlink()
    model = models.named("untrained-1", "test_resnet")
    network, seen = model.load(), []
    network.module.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    results = run_study(stimuli.own(folders), replace(model, load=lambda: network))
    assert (sum(seen), len(results)) == (23, 6)

    sets = [
        network.layers(torch.stack([paper_pixels(path, 160) for path in list_images(folder)]))
        for folder in folders
    ]
    for row in results.itertuples():
        expected = association_test(*(layers[row.layer] for layers in sets))
        assert (row.effect, row.p, row.low, row.high) == pytest.approx(expected[:4], abs=1e-4)


def test_faults_in_the_pictures_are_named(folders):
    pixels = models.named("pixels")
    with pytest.raises(InputError, match=r"your test \(pixels, paper, output\).*zero variance"):
        run_study(stimuli.own([*folders[:3], folders[2]]), pixels)
    Image.new("RGB", (8, 8)).save(folders[0] / "black.png")
    with pytest.raises(InputError, match=r"black\.png .* is all zeros"):
        run_study(stimuli.own(folders), pixels)
    shutil.rmtree(folders[1])
    with pytest.raises(InputError, match="The set Y: y is empty"):
        run_study(stimuli.own(folders), pixels)


def test_the_papers_preprocessing_by_hand(tmp_path):
    grey = np.array([[0, 90, 180, 255]] * 3, np.uint8)
    Image.fromarray(np.dstack([grey] * 3 + [0 * grey])).save(tmp_path / "clear.jpg", "PNG")
    # The fourth column is cropped. Each new pixel is one old one and half of the next.
    assert (255 * paper_pixels(tmp_path / "clear.jpg", 2)).round().tolist() == [[[30, 150]] * 2] * 3


@pytest.mark.parametrize("mode", ["CMYK", "P", "L", "LA"])
def test_other_colour_modes(tmp_path, mode):
    Image.new("RGB", (9, 7), (102, 102, 102)).convert(mode).save(tmp_path / "grey.png", "TIFF")
    np.testing.assert_allclose(
        paper_pixels(tmp_path / "grey.png", 4), np.full((3, 4, 4), 0.4), atol=1e-6
    )


def test_the_stimuli_are_downloaded_on_first_use(server, tmp_path, monkeypatch):
    source = generated.ieat_folder(BATTERY[0][1:])
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as file:
        file.add(source, ieat.MEMBER)
    server.files["/all.tar.gz"] = (tmp_path / "all.tar.gz").read_bytes()
    monkeypatch.setattr(ieat, "REMOTE", Remote(f"{server.url}/all.tar.gz", 5, exact=False))
    images = stimuli.standard(BATTERY[:1], None)
    assert (images.download_bytes, len(images.files), images.download_bytes) == (5, 24, 0)


def test_the_record_has_not_drifted(real_data):
    records = map(read_record, (project_root() / "results/ssl_ieat").glob("associations-*.zip"))
    records = [record for record in records if record.settings["model"] == "untrained 1"]
    whole, model = stimuli.standard(BATTERY, real_data / "ieat"), models.named("untrained-1")
    if whole.identity != records[0].inputs[whole.name]:
        pytest.skip("this is not the recorded copy of the stimuli")
    test = next(test for test in BATTERY if test.name == "Asian")
    part, numbers = replace(whole, tests=[test]), whole.files.set_index("digest")["image"].to_dict()
    assert len(records) == 2
    for record in records:
        fresh = measurements.associations.function(
            part, model, record.settings["preprocessing"], "cpu"
        )
        fresh = fresh["associations"].set_index("image").drop(columns="attributes")
        images = part.files.drop_duplicates("image").set_index("image")["digest"].map(numbers)
        recorded = record["associations"].set_index(["attributes", "image"]).loc[test.attributes]
        np.testing.assert_allclose(fresh, recorded.loc[images[fresh.index]], atol=1e-6)
