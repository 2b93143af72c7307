"""Builds under both colcon and pip."""

import shutil
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

NAME = "offroad_perception"
NODES = ("camera", "segmentation", "overlay", "transport", "receiver", "costmap", "console")


class BuildWithData(build_py):
    """ROS keeps config/ and models/ beside the package; installed, they go inside it."""

    def run(self) -> None:
        super().run()
        for folder in ("config", "models"):
            target = Path(self.build_lib, NAME, folder)
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(folder, target)


def files(folder: str, pattern: str) -> list[str]:
    return [str(path) for path in sorted(Path(folder).glob(pattern))]


scripts = [f"offroad-perception = {NAME}.cli.main:main"]
# For `ros2 run`. A wheel would put them on the PATH, where a bare `camera` does not belong.
if not {"bdist_wheel", "editable_wheel"} & set(sys.argv):
    scripts += [f"{node} = {NAME}.ros.main:main" for node in NODES]

setup(
    name=NAME,
    version="0.1.0",
    description="Terrain segmentation for off-road vehicles: video to steer by, costs to plan on",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={f"{NAME}.console": ["*.html", "*.css", "*.js", "page/*"]},
    cmdclass={"build_py": BuildWithData},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", files("launch", "*.launch.py")),
        (f"share/{NAME}/config", files("config", "*.yaml") + files("config", "*.rviz")),
    ],
    install_requires=[
        "av>=18.1",
        "matplotlib>=3.7",
        "mcap>=1.2",
        "numpy>=1.26",
        "opencv-python-headless>=4.6",
        "openvino>=2025.4",
        "pillow>=10",
        "pyyaml>=6",
        "rosbags>=0.11",
        "tqdm>=4.60",
        "zstandard>=0.22",
    ],
    extras_require={
        "torch": [
            "accelerate>=1.10",
            "onnx>=1.18",
            "onnxscript>=0.5",
            "timm>=1.0.20",
            "torch>=2.9",
            "torchvision",
            "transformers>=5",
        ],
        "distill": [f"{NAME}[torch]", "pydensecrf2>=1.1"],  # the CRF needs a C++ compiler
        "test": ["pytest"],
    },
    entry_points={"console_scripts": scripts},
    zip_safe=False,
)
