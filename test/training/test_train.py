import json
import os
import socket
import subprocess
import sys

import pytest
import torch
import yaml
from harness import command, wait_for
from safetensors.torch import load_file
from scenes import write_labelled

from offroad_perception.errors import InputError
from offroad_perception.files import shipped
from offroad_perception.training.loop import rate_factor
from offroad_perception.training.recipe import Recipe
from offroad_perception.training.train import train

QUICK = {
    "pretrained": False,
    "width": 96,
    "height": 64,
    "batch_size": 4,
    "passes": 4,
    "augment": 0.3,
    "cpu_form": False,
    "phases": [
        {"loss": "ohem", "epochs": 6, "learning_rate": 0.01},
        {"loss": "ce+cal", "epochs": 2},
    ],
}
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = write_labelled(tmp_path_factory.mktemp("site"))
    (root / "quick.yaml").write_text(yaml.safe_dump(QUICK))
    return root


def arguments(site, model):
    return ["train", str(site), "-o", str(model), "--recipe", str(site / "quick.yaml")]


@pytest.fixture(scope="module")
def trained(site, tmp_path_factory):
    model = tmp_path_factory.mktemp("trained") / "my model"
    result = command(*arguments(site, model), env=ONE_THREAD)
    assert result.returncode == 0, result.stderr
    return model


def history(model):
    return json.loads((model / "report/history.json").read_text())["epochs"]


def test_one_command_learns_and_reports_on_images_it_never_saw(trained):
    scores = json.loads((trained / "report/scores.json").read_text())
    assert scores["data"].endswith("2 images of valid") and scores["iou"]["sky"] > 50
    assert [epoch["phase"] for epoch in history(trained)] == ["ohem"] * 6 + ["ce+cal"] * 2
    assert all(
        (trained / "report" / f"{name}.png").stat().st_size
        for name in ("curves", "confusion", "worst")
    )
    assert list(trained.parent.iterdir()) == [trained]
    assert Recipe.load(str(trained / "recipe.yaml")) == Recipe.from_mapping(QUICK)


def test_export_and_evaluate_give_the_same_scores(site, trained, tmp_path):
    assert command("export", trained, "-o", tmp_path / "exported").returncode == 0
    assert (tmp_path / "exported/cpu.onnx").exists()
    result = command("evaluate", site, "--model", tmp_path / "exported", "-o", tmp_path / "report")
    assert result.stdout == (trained / "report/scores.txt").read_text()
    assert (tmp_path / "report/worst.png").exists()


def test_a_killed_run_resumes_to_the_very_same_weights(site, trained, tmp_path):
    model, checkpoint = tmp_path / "model", tmp_path / "model.training/checkpoint.pt"
    with subprocess.Popen(
        [sys.executable, "-m", "offroad_perception", *arguments(site, model)], env=ONE_THREAD
    ) as run:
        wait_for(checkpoint.exists, "a checkpoint", patience_s=180)
        with pytest.raises(InputError, match="another run is training"):
            train(site, model, Recipe.from_mapping(QUICK))
        run.kill()
    assert torch.load(checkpoint, weights_only=True)["version"] == 1
    with pytest.raises(InputError, match="unfinished run with other seed"):
        train(site, model, Recipe.from_mapping(QUICK | {"seed": 1}))

    result = command(*arguments(site, model), env=ONE_THREAD)
    assert "resuming after epoch" in result.stderr
    resumed, straight = (load_file(each / "model.safetensors") for each in (model, trained))
    assert all(torch.equal(resumed[name], straight[name]) for name in straight)


def test_a_finished_model_is_never_overwritten(site, trained):
    with pytest.raises(InputError, match="already exists"):
        train(site, trained, Recipe.from_mapping(QUICK))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"drawn_share": 0.5}, "drawn_share needs the classes obstacle, water"),
        ({"detector": "never/fetched"}, "detector needs the classes"),
        ({"teacher": str(shipped("models", "offroad"))}, "teacher has the classes smooth_trail"),
    ],
)
def test_a_recipe_that_the_classes_cannot_serve_is_refused_at_once(site, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        train(site, tmp_path / "m", Recipe.from_mapping(QUICK | {"classes": "freiburg"} | change))
    assert not list(tmp_path.iterdir())


def test_two_processes_train_further_and_stop_early_together(site, trained, tmp_path):
    # With no learning the score cannot keep rising, so patience must run out.
    phases = [
        {"loss": "ce+cal", "epochs": 1},
        {"loss": "balanced", "epochs": 50, "learning_rate": 0, "patience": 1},
    ]
    recipe = QUICK | {
        "start_from": str(trained),
        "teacher": str(trained),
        "confusion_steps": 2,
        "phases": phases,
    }
    (tmp_path / "further.yaml").write_text(yaml.safe_dump(recipe))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    words = [sys.executable, *torchrun.split(), "-m", "offroad_perception", "train", site]
    result = subprocess.run(
        [*words, "-o", tmp_path / "model", "--recipe", tmp_path / "further.yaml"],
        env=ONE_THREAD | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    assert "processes: 2" in result.stderr and result.stdout.count("Use it with") == 1
    assert 2 <= len(history(tmp_path / "model")) < 20
    assert history(tmp_path / "model")[0]["score"] > history(trained)[0]["score"]


def test_dataset_gives_shares_and_the_heat_map(site, tmp_path):
    result = command("dataset", site, "-o", tmp_path)
    assert "8 train, 2 valid" in result.stdout
    shares = [float(line.split()[1].rstrip("%")) for line in result.stdout.splitlines()[2:12]]
    assert sum(shares) == pytest.approx(100, abs=0.1) and (tmp_path / "co-occurrence.png").exists()


@pytest.mark.parametrize(
    ("epochs", "shared"), [(1, [1]), (2, [1, 1]), (30, [27, 3]), (100, [90, 10])]
)
def test_epochs_are_shared_among_the_phases(epochs, shared):
    assert [phase.epochs for phase in Recipe.load("default").lasting(epochs).phases] == shared


def test_the_schedule_blends_polynomial_and_cosine():
    assert rate_factor("poly+cosine", 0.5) == pytest.approx((0.5**0.9 + 0.5) / 2)
    assert rate_factor("cosine", 0) == rate_factor("poly", 1) == 0


@pytest.mark.parametrize("name", ["default", "paper", "shipped", "teacher"])
def test_the_shipped_recipes_load(name):
    assert Recipe.load(name).phases
