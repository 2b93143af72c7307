import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import scene, write_labelled

from offroad_perception.errors import InputError
from offroad_perception.segmentation.classes import ClassSet, shipped_classes
from offroad_perception.training.datasets import open_dataset

CLASSES = shipped_classes()
RGB = CLASSES.palette[:, ::-1]


def save(root, name, pixels=((0, 0),)):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(pixels)).save(root / name)


def names_by_split(root):
    data = open_dataset(root)
    return {
        split: [
            data.classes.names[id_] if id_ != 255 else None
            for id_ in data.split(split).read(0)[1][0]
        ]
        for split in data.splits
    }


def test_ycor(tmp_path):
    save(tmp_path, "yamaha_v0/valid/iid000000/rgb.jpg")
    labels = Image.fromarray(np.uint8([[0, 4]]))
    labels.putpalette([9] * 30)
    labels.save(tmp_path / "yamaha_v0/valid/iid000000/labels.png")
    assert names_by_split(tmp_path) == {"valid": [None, "water"]}


def test_freiburg(tmp_path):
    save(tmp_path, "test/rgb/b1-09517_Clipped.jpg")
    save(tmp_path, "test/nir/b1-09517.png")
    save(tmp_path, "test/GT_color/b1-09517_mask.png", [[[0, 60, 0], [0, 0, 0]]])
    assert names_by_split(tmp_path) == {"test": ["vegetation", "obstacle"]}


def test_rugd(tmp_path):
    for sequence, colour in (
        ("creek", [0, 128, 255]),
        ("park-8", [0, 102, 0]),
        ("trail", [108, 64, 20]),
    ):
        save(tmp_path, f"RUGD_frames-with-annotations/{sequence}/{sequence}_00001.png")
        save(tmp_path, f"RUGD_annotations/{sequence}/{sequence}_00001.png", [[colour, [0, 0, 0]]])
    assert names_by_split(tmp_path) == {
        "test": ["water", None],
        "valid": ["grass", None],
        "train": ["dirt", None],
    }


def test_rellis(tmp_path):
    for number, (split, id_) in enumerate((("train", 33), ("val", 17))):
        stem = f"frame00000{number}-1581624652_750"
        files = (
            f"00000/pylon_camera_node/{stem}.jpg",
            f"00000/pylon_camera_node_label_id/{stem}.png",
        )
        save(tmp_path, files[0])
        save(tmp_path, files[1], [[id_, 0]])
        save(tmp_path, f"00000/pylon_camera_node_label_color/{stem}.png", [[[1, 2, 3]] * 2])
        (tmp_path / f"{split}.lst").write_text(" ".join(files) + "\r\n")
    save(tmp_path, "00000/pylon_camera_node/frame000009-1581624653_750.jpg")
    assert names_by_split(tmp_path) == {"train": ["mud", None], "valid": ["person", None]}


def test_cityscapes(tmp_path):
    save(tmp_path, "leftImg8bit/val/lindau/lindau_000000_000019_leftImg8bit.png")
    for kind in ("labelIds", "color", "instanceIds"):
        save(tmp_path, f"gtFine/val/lindau/lindau_000000_000019_gtFine_{kind}.png", [[26, 9]])
    assert names_by_split(tmp_path) == {"valid": ["car", None]}


@pytest.mark.parametrize(
    ("folder", "sizes", "commonest"),
    [
        ("ycor/valid", {"valid": 144}, "high_vegetation"),
        ("freiburg_forest", {"test": 68, "train": 115}, "vegetation"),
        ("rugd", {"test": 1, "train": 1}, "tree"),
        ("rellis3d", {"train": 1}, "sky"),
    ],
)
def test_the_real_sets(data, folder, sizes, commonest):
    dataset = open_dataset(data / folder)
    assert {split: len(dataset.split(split)) for split in dataset.splits} == sizes
    assert dataset.classes.names[dataset.census().sum(0).argmax()] == commonest


def with_palette(labels, palette):
    image = Image.fromarray(labels)
    image.putpalette(np.uint8(palette).tobytes())
    return image


@pytest.mark.parametrize(
    "draw",
    [
        lambda labels: Image.fromarray(labels.astype(np.uint16)),
        lambda labels: Image.fromarray(labels).convert("RGB"),
        lambda labels: Image.fromarray(RGB[labels]),
        lambda labels: Image.fromarray(RGB[labels]).convert("RGBA"),
        lambda labels: with_palette(labels, RGB),
        lambda labels: with_palette(labels, np.arange(30)),
        lambda labels: with_palette(9 - labels, RGB[9::-1]),
    ],
    ids=["16-bit", "grey RGB", "RGB", "RGBA", "palette", "foreign palette", "renumbered palette"],
)
def test_masks_as_people_save_them(tmp_path, draw):
    root, (picture, labels) = tmp_path / "my site", scene(0)
    save(root, "Images/day 1/first frame.JPG", picture)
    (root / "masks" / "day 1").mkdir(parents=True)
    draw(labels).save(root / "masks/day 1/first frame_mask.PNG")
    for stray in ("Images/.DS_Store", "masks/day 1/._first frame.png", "Images/Thumbs.db"):
        (root / stray).write_text("x")
    data = open_dataset(root, "offroad")
    assert len(data) == 1 and np.array_equal(data.read(0)[1], labels)


def test_every_bad_file_is_named(tmp_path, caplog):
    root = write_labelled(tmp_path)
    painted = RGB[scene(1)[1]]
    painted[5, 7] = 1, 2, 3
    save(root, "train/masks/1.png", painted)
    save(root, "train/masks/2.png", scene(2)[1][:100])
    save(root, "train/masks/3.png", np.full((180, 320), 77))
    (root / "train/images/4.png").write_text("")
    with pytest.raises(InputError, match="4 files cannot be used"):
        open_dataset(root).census()
    for problem in (
        "1.png: unknown colour [1, 2, 3] at x=7, y=5",
        "2.png: is 320x100, but its image is 320x180",
        "3.png: unknown class id 77",
        "images/4.png",
    ):
        assert problem in caplog.text

    (root / "train/masks/5.png").unlink()
    with pytest.raises(InputError, match=r"images/5\.png: has no mask"):
        open_dataset(root)


def test_a_class_with_no_counterpart_needs_a_mapping(tmp_path):
    data = open_dataset(write_labelled(tmp_path, 1))
    two = ClassSet.from_entries(
        [{"name": "go", "like": "smooth_trail"}, {"name": "stop", "like": "obstacle"}]
    )
    with pytest.raises(InputError, match="is like grass, low_vegetation, high_vegetation, sky"):
        data.in_classes(two)
    (tmp_path / "map.yaml").write_text(
        "grass: go\nlow_vegetation: stop\nhigh_vegetation: stop\nsky: unlabelled"
    )
    expected = cv2.LUT(scene(0)[1], np.resize(np.uint8([0, 0, 0, 1, 1, 1, 1, 255, 1, 1]), 256))
    assert np.array_equal(data.in_classes(two, str(tmp_path / "map.yaml")).read(0)[1], expected)


@pytest.mark.parametrize("count", [2, 3, 10])
def test_the_tuning_slice_is_never_empty_and_never_learnt_from(tmp_path, count):
    data = open_dataset(write_labelled(tmp_path, count)).split("train")
    learning, tuning = data.slice_off(0.1)
    assert len(tuning) == 1 and set(learning.pairs) == set(data.pairs) - set(tuning.pairs)
