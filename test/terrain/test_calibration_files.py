from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from offroad_perception.errors import InputError
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.calibration_file import calibration_entries, read_calibration

LENS = Calibration(640, 480, 500, 501, 320, 240, distortion=(-0.25, 0.125, 0, 0, 0))


def written_by_opencv(path, distortion, fisheye=False):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("fisheye_model", int(fisheye))
    storage.write("camera_matrix", LENS.matrix)
    storage.write("distortion_coefficients", np.array([distortion], float).T)
    storage.release()
    return path


@pytest.mark.parametrize("first_line", ["%YAML:1.0", "%YAML 1.2", "\ufeff%YAML:1.0"])
def test_a_file_from_opencv(tmp_path, first_line):
    path = written_by_opencv(tmp_path / "a.yml", LENS.distortion)
    path.write_text("\n".join([first_line, *path.read_text().splitlines()[1:]]))
    assert read_calibration(path) == LENS


@pytest.mark.parametrize("name", ["a.xml", "a.yml", "a.json"])
def test_either_lens_in_each_of_opencvs_forms(tmp_path, name):
    assert read_calibration(written_by_opencv(tmp_path / name, LENS.distortion)) == LENS
    fisheye = read_calibration(written_by_opencv(tmp_path / name, LENS.distortion[:4], True))
    assert fisheye == replace(LENS, model="equidistant", distortion=LENS.distortion[:4])


def test_the_rectified_lens_is_kept_through_a_file(tmp_path):
    lens = replace(LENS, rectified=Calibration(640, 480, 400, 401, 310, 230))
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(calibration_entries(lens)))
    assert read_calibration(tmp_path / "a.yaml").rectified == lens.rectified


def test_four_coefficients_need_their_model_named(tmp_path):
    with pytest.raises(InputError, match="'distortion_model' is missing"):
        read_calibration(written_by_opencv(tmp_path / "a.yml", LENS.distortion[:4]))


def test_a_misspelt_key_suggests_the_right_one(tmp_path):
    (tmp_path / "a.yaml").write_text(
        yaml.safe_dump(calibration_entries(LENS)).replace("height", "hieght")
    )
    with pytest.raises(InputError, match="did you mean 'image_height'"):
        read_calibration(tmp_path / "a.yaml")
