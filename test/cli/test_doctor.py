import os
import sys

from harness import command


def test_a_working_machine_passes():
    result = command("doctor", "--source", "sim", "--device", "cpu")
    assert result.returncode == 0, result.stdout
    for subject in (
        "ROS",
        "packages",
        "GPU",
        "encoders",
        "shared memory",
        "camera",
        "calibration",
        "model",
    ):
        assert f"ok    {subject}: " in result.stdout


def test_each_fault_comes_with_its_fix_and_hides_no_other(tmp_path):
    # How a package built against NumPy 1 fails under NumPy 2.
    (tmp_path / "av.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    (tmp_path / "torchvision.py").write_text("raise ImportError('not here')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    # A node as colcon writes it, when it is run by another Python than the one with the packages.
    node = tmp_path / "lib/offroad_perception/segmentation"
    node.parent.mkdir(parents=True)
    node.write_text("#!/bin/false\n")
    environment["AMENT_PREFIX_PATH"] = f"{tmp_path}:{os.environ.get('AMENT_PREFIX_PATH', '')}"
    result = command("doctor", "--model", tmp_path, env=environment)
    assert "launched nodes run /bin/false, which has no openvino" in result.stdout
    assert f"fix: build again with {sys.executable} -m colcon build" in result.stdout
    assert result.returncode == 1 and not result.stderr
    assert (
        "av: ImportError: numpy.core.multiarray failed to import\n      fix: pip install 'numpy<2'"
        in result.stdout
    )
    assert "is not a model folder" in result.stdout and "pip install '.[torch]'" in result.stdout

    result = command("segment", tmp_path, "-o", tmp_path, env=environment)
    assert result.returncode == 2 and result.stderr.endswith("run offroad-perception doctor\n")
