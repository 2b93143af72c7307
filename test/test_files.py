from pathlib import Path

import pytest

from offroad_perception.errors import InputError
from offroad_perception.files import atomically, natural_order, read_yaml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("name: forêt\r\nsize: 2\r\n".encode(encoding))
    assert read_yaml(tmp_path / "a.yaml") == {"name": "forêt", "size": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", "line 2 repeats 'a'"),
        ("a:\n\tb: 1", "line 2"),
        ("", "expected 'key: value'"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: " + "x" * 2**20, "larger than"),
    ],
    ids=["repeated", "tab", "empty", "code", "huge"],
)
def test_bad_yaml_is_named(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=f"a.yaml: .*{message}"):
        read_yaml(tmp_path / "a.yaml")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomically(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_natural_order():
    names = ["1.png", "a/frame2.png", "a/Frame10.png", "b/0.png"]
    assert sorted(map(Path, reversed(names)), key=natural_order) == list(map(Path, names))
