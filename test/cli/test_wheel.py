import os
import shutil
import sys
from pathlib import Path

from harness import finish
from scenes import read_video, scene, write_video


def test_a_built_wheel_brings_the_command_the_model_and_the_configuration(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        Path(__file__).parents[2],
        source,
        ignore=shutil.ignore_patterns(".*", "runs", "*.egg-info", "build"),
    )
    # By way of the source archive, which is how a git URL's missing files would show.
    finish(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source, check=True)
    [wheel] = tmp_path.glob("*.whl")
    install = sys.executable, "-m", "pip", "install", "--no-deps", "--no-index"
    finish(*install, "--target", site, wheel, check=True)
    shutil.rmtree(source)
    assert [path.name for path in (site / "bin").iterdir()] == ["offroad-perception"]
    package = Path(__file__).parents[2] / "offroad_perception"
    pages = [
        path.relative_to(package)
        for path in package.rglob("*")
        if path.suffix in (".html", ".css", ".js")
    ]
    assert pages and all((site / "offroad_perception" / page).exists() for page in pages)

    def installed(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return finish(*words, cwd=tmp_path, env=environment, check=True).stdout

    assert installed(
        sys.executable, "-c", "from offroad_perception.files import *; print(shipped())"
    ).startswith(str(site))
    installed(
        site / "bin/offroad-perception",
        "process",
        write_video(tmp_path / "in.mp4", [scene(0)[0]] * 3),
        "-o",
        "out.mp4",
    )
    assert len(read_video(tmp_path / "out.mp4")) == 3
