from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offroad_perception.errors import InputError
from offroad_perception.settings import Settings, setting
from offroad_perception.video.settings import VideoSettings, parse_bitrate


@dataclass(frozen=True, kw_only=True)
class Example(Settings):
    height_m: float | None = setting(None, "", between=(0, 5))
    count: int = setting(1, "")
    name: str = setting("", "")
    loop: bool = setting(True, "")


def test_values_are_taken_however_they_are_spelt():
    example = Example(height_m=1, count="3.0", name=0, loop="False")
    assert example == Example(height_m=1.0, count=3, name="0", loop=False)
    assert type(example.height_m) is float


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"height_m": 6}, "height_m must be from 0 to 5, not 6"),
        ({"height_m": "nan"}, "height_m must be a number"),
        ({"height_m": "1,5"}, "height_m must be a number, not '1,5'"),
        ({"count": 1.5}, "count must be a whole number"),
        ({"count": True}, "count must be a number"),
        ({"loop": "maybe"}, "loop must be true or false"),
        ({"name": ["a"]}, "name must be text"),
        ({"hieght_m": 1}, "did you mean 'height_m'"),
    ],
)
def test_a_bad_value_is_named(values, message):
    with pytest.raises(InputError, match=message):
        Example.from_mapping(values)


@pytest.mark.parametrize("text", ["1M", "1m", "1000k", 1000000, 1e6, "1e6", "1.0 Mbit/s", "1 Mbps"])
def test_bitrates(text):
    assert VideoSettings(bitrate=text).bitrate == 1_000_000


@pytest.mark.parametrize("text", ["fast", "-1M", "1,5M", "1 MBps", "500", ""])
def test_bad_bitrates(text):
    with pytest.raises(InputError, match="bitrate must be"):
        VideoSettings(bitrate=text)


@given(st.integers(1, 100_000))
def test_a_suffix_only_scales(thousands):
    assert (
        parse_bitrate(f"{thousands}k") == parse_bitrate(f"{thousands / 1000}M") == 1000 * thousands
    )


@given(st.one_of(st.text(), st.floats(), st.integers(), st.none(), st.lists(st.integers())))
def test_anything_is_either_accepted_or_explained(value):
    for each in Example.describe() + VideoSettings.describe():
        try:
            checked = each.check(value)
        except InputError as error:
            assert each.name in str(error)
        else:
            assert checked is None or isinstance(checked, each.kind)
