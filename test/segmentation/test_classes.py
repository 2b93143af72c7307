import pytest

from offroad_perception.errors import InputError
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet, shipped_classes
from offroad_perception.segmentation.mapping import translation

SIZES = {"ade20k": 150, "cityscapes": 19, "spatial_overlay": 16, "ycor": 8, "freiburg": 5}
SIZES |= {"rugd": 24, "rellis3d": 19}


def translated(name, source, target, chosen={}):  # noqa: B006
    id_ = translation(source, target, chosen)[source.id(name)]
    return None if id_ == UNLABELLED else target.names[id_]


def test_the_shipped_ids_are_the_published_ones():
    assert " ".join(shipped_classes().names) == (
        "smooth_trail grass rough_trail water obstacle low_vegetation high_vegetation sky "
        "person vehicle"
    )


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_every_shipped_set_maps_into_ours(name, size):
    classes = ClassSet.load(name)
    assert len(classes) == size
    assert UNLABELLED not in translation(classes, shipped_classes())[:size]


def test_mapping_goes_by_name_then_likeness_then_coarser_likeness_unless_told():
    ours, freiburg, city = shipped_classes(), ClassSet.load("freiburg"), ClassSet.load("cityscapes")
    assert translated("person", ours, ClassSet.load("ycor")) == "obstacle"
    assert translated("rough_trail", ours, freiburg) == "trail"
    assert translated("low_vegetation", ours, freiburg) == "vegetation"
    assert translated("car", city, freiburg) == "obstacle"
    assert translated("car", city, ours, {"car": "obstacle"}) == "obstacle"
    assert translated("car", city, ours, {"car": "unlabelled"}) is None


def test_an_entry_borrows_from_its_like_and_is_otherwise_a_hazard():
    mud, stranger = ClassSet.from_entries(
        [{"name": "mud", "like": "rough_trail", "cost": 70}, {"name": "x"}]
    )
    assert (mud.cost, mud.shape, mud.role) == (70, "flat", "route")
    assert (stranger.cost, stranger.shape, stranger.role) == (100, "upright", "hazard")
    assert shipped_classes().table("role")[200] == "hazard"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("classes: [{name: a}, {name: b, color: [1, 2, 3]}]", "class 1: .*did you mean 'colour'"),
        ("classes: [{name: a}, {name: b, colour: [1, 2, 300]}]", "class 1: colour must be"),
        ("classes: [{name: a}, {name: a}]", "two classes are called 'a'"),
        ("classes: [{name: a}, {cost: 1}]", "'name' is missing"),
        ("classes: [{name: a}, {name: b, like: gras}]", "did you mean 'grass'"),
        ("version: 2\nclasses: [{name: a}, {name: b}]", "format version 2"),
        ("clases: []", "did you mean 'classes'"),
    ],
)
def test_a_bad_class_file_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=f"c.yaml: .*{message}"):
        ClassSet.load(str(tmp_path / "c.yaml"))
