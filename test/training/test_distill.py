import cv2
import numpy as np
import pytest
import torch
from bags import compressed, raw, write_bag
from harness import command, refused
from scenes import SIZE, scene, write_video

from offroad_perception.errors import InputError
from offroad_perception.files import shipped
from offroad_perception.networks.adapted import AdaptedNetwork
from offroad_perception.segmentation.classes import UNLABELLED, shipped_classes
from offroad_perception.segmentation.lookup import find_model
from offroad_perception.segmentation.scoring import stored_network
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import ModelSettings, SegmenterSettings
from offroad_perception.training.distillation import distill as module
from offroad_perception.training.distillation.cache import taught_frames
from offroad_perception.training.distillation.refining import (
    dense_crf,
    entropy,
    mask_unsure,
    refine,
)
from offroad_perception.training.distillation.sampling import footage_files, sample_frames
from offroad_perception.training.distillation.settings import DistillSettings
from offroad_perception.training.distillation.teacher import Teacher

CLASSES = shipped_classes()
GRASS, TRAIL, PERSON = map(CLASSES.id, ("grass", "smooth_trail", "person"))
SHIPPED = str(shipped("models", "offroad"))


@pytest.fixture
def footage(tmp_path):
    (tmp_path / "site").mkdir()
    write_video(
        tmp_path / "site" / "Drive 1.MP4",
        [scene(4 * (index // 3))[0] for index in range(18)],
        rate=2,
    )
    cv2.imwrite(str(tmp_path / "site" / "photo.png"), scene(40)[0])
    cv2.imwrite(str(tmp_path / "site" / "lens cap.png"), scene(40)[0] * 0)
    return tmp_path / "site"


@pytest.mark.parametrize(("most", "min_change", "kept"), [(100, 2, 7), (100, 0, 19), (4, 2, 4)])
def test_sampling_skips_repeats_and_blanks_and_keeps_to_its_bound(
    footage, tmp_path, most, min_change, kept
):
    sample_frames(footage_files([footage]), tmp_path / "frames", most, min_change, seed=0)
    assert len(list((tmp_path / "frames").iterdir())) == kept


def test_the_crf_snaps_labels_to_edges_and_would_erase_a_small_person_but_ours_keeps_them():
    picture = np.full((64, 96, 3), (60, 140, 70), np.uint8)
    picture[:, 48:] = 150
    labels = np.where(np.arange(96) < 47, GRASS, TRAIL)[None].repeat(64, 0)  # a column off
    labels[30:36, 20:22] = PERSON
    probabilities = np.where(np.arange(10)[:, None, None] == labels, 0.55, 0.05).astype(np.float32)

    assert PERSON not in dense_crf(picture, probabilities)
    refined = refine(picture, probabilities, CLASSES)
    assert (refined[:, 47] == GRASS).all() and (refined[:, 48:] == TRAIL).all()
    masked = mask_unsure(refined, entropy(probabilities), 0.45, CLASSES)
    assert np.array_equal(masked, np.where(labels == PERSON, PERSON, UNLABELLED))


def test_entropy_runs_from_certain_to_no_idea():
    assert entropy(np.array([[1, 0.25], [0, 0.25], [0, 0.25], [0, 0.25]])) == pytest.approx([0, 1])


def test_the_teacher_sees_each_frame_once_even_if_interrupted(footage, tmp_path):
    class Counting(Teacher):
        calls = 0

        def __call__(self, picture, size):
            self.calls += 1
            if self.calls == 4:
                raise KeyboardInterrupt
            return super().__call__(picture, size)

    teacher = Counting(SHIPPED, CLASSES, "")

    def teach(**changes):
        settings = DistillSettings(min_change=2, **changes)
        return taught_frames(
            footage_files([footage]), tmp_path / "cache", teacher, CLASSES, (96, 64), settings
        )

    with pytest.raises(KeyboardInterrupt):
        teach(crf=False)
    assert len(teach(crf=False)) == len(teach(crf=True, max_entropy=0.1)) == teacher.calls - 1


def test_the_default_teacher_knows_trail_from_trees_and_sky():
    picture, labels = scene(3)
    taught = Teacher("", CLASSES, "")(picture, labels.shape[::-1]).argmax(0)
    roles = CLASSES.table("role")
    assert (taught[labels == CLASSES.id("sky")] == CLASSES.id("sky")).mean() > 0.6
    assert (roles[taught[roles[labels] == "route"]] == "route").mean() > 0.8


def test_whatever_the_site_decoder_learns_no_guarded_class_loses_probability():
    model = find_model(ModelSettings())
    guarded = [each.role == "hazard" for each in CLASSES]
    adapted = AdaptedNetwork.of(stored_network(model), model.design.temperature, guarded)
    images = torch.randn(1, 3, 64, 96, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        adapted.site.classify.bias[GRASS] += 100
        adapted.train()(5 * images)
        before = (stored_network(model)(images) / model.design.temperature).softmax(1)
        after = adapted.eval()(images).exp()
    assert torch.allclose(after[:, guarded], before[:, guarded], atol=1e-5)
    assert torch.allclose(after.sum(1), torch.ones(1), atol=1e-5)


def test_the_command_adapts_to_one_camera_of_a_bag(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/front/image": compressed, "/rear/image": raw}, frames=9)
    words = "distill", bag, "-o", tmp_path / "model", "--teacher", SHIPPED, "--epochs=1", "--crf=no"
    assert refused(command(*words), "set bag_topic to one of /front/image, /rear/image")
    result = command(*words, "--bag-topic=/front/image", "--min-change=0")
    assert result.returncode == 0, result.stderr
    adapted = Segmenter(SegmenterSettings(model=str(tmp_path / "model"), device="cpu"))
    picture, labels = scene(2)
    assert (adapted(picture, SIZE).mask == labels).mean() > 0.7


def test_footage_becomes_a_model_that_learns_from_its_teacher_and_still_sees_the_walker(
    footage, tmp_path, monkeypatch
):
    monkeypatch.setattr(module, "FRAMES_AN_EPOCH", 160)
    (tmp_path / "map.yaml").write_text("grass: low_vegetation\nperson: low_vegetation\n")
    settings = DistillSettings(
        teacher=SHIPPED, mapping=str(tmp_path / "map.yaml"), epochs=2, min_change=2
    )
    module.distill([footage], tmp_path / "model", settings)

    picture = scene(6)[0]
    before, after = (
        Segmenter(SegmenterSettings(model=model, device="cpu"))(picture)
        for model in ("", str(tmp_path / "model"))
    )
    assert (after.mask[before.mask == GRASS] == CLASSES.id("low_vegetation")).mean() > 0.5
    walker = (before.mask == PERSON) & (before.confidence > 150)
    assert walker.any() and (after.mask[walker] == PERSON).all()
    assert (tmp_path / "model/report/contact-sheet.png").exists()
    assert not (tmp_path / "model.training").exists()
    with pytest.raises(InputError, match="already exists"):
        module.distill([footage], tmp_path / "model", settings)
