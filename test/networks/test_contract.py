"""What every network must do."""

import zlib

import pytest
import torch
from scenes import scene

from offroad_perception.networks.catalogue import build_network, load_network
from offroad_perception.networks.names import NETWORKS
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.segmentation.cuda import TorchRuntime
from offroad_perception.segmentation.folder import Design
from offroad_perception.segmentation.saving import save_model
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings

# The larger sizes repeat these blocks, and exporting them all would take a quarter of an hour.
SMALLEST = ("fast", "efferdeepnet", "segformer-b0", "efficientnet-b0-unet", "dinov2-small")
CLASSES = shipped_classes()


def new(name):
    torch.manual_seed(0)
    return build_network(name, len(CLASSES), pretrained=False)


@pytest.mark.parametrize("name", [name for name in NETWORKS if name != "dinov2-base"])
def test_learns_at_an_odd_size_and_comes_back_from_disk_the_same(name, tmp_path):
    network, images = new(name), torch.randn(2, 3, 65, 97)
    logits = network.train()(images)
    assert logits.shape[:2] == (2, len(CLASSES)) and 8 <= logits.shape[2] < logits.shape[3] <= 97
    logits.square().mean().backward()
    learnt = [each for each in network.parameters() if each.requires_grad]
    assert all(each.grad is not None and each.grad.isfinite().all() for each in learnt)

    network.eval().save(tmp_path)
    with torch.no_grad():
        assert torch.equal(load_network(name, len(CLASSES), tmp_path)(images), network(images))


@pytest.mark.parametrize("name", SMALLEST)
def test_exports_a_cpu_form_that_agrees_with_torch_and_runs_in_the_node(name, tmp_path, ros):
    from harness import wait_for
    from sensor_msgs.msg import Image

    from offroad_perception.ros.messages import image_message, to_bytes_image

    network, picture = new(name), scene(0)[0]
    with torch.no_grad():  # so that batch norm passes on a signal, as in a trained network
        for _ in range(15):
            network.train()(torch.randn(2, 3, 65, 97))
    model = save_model(network, Design(network=name, width=97, height=65), CLASSES, tmp_path / "m")
    ros.start("segmentation", model=model.path, device="cpu")
    masks = ros.collect(Image, "segmentation/mask")
    ros.repeat(Image, "camera/image_raw", lambda: image_message(picture, ros.header()))

    segmenter = Segmenter(SegmenterSettings(model=str(model.path), device="cpu"))
    expected = TorchRuntime(model, "cpu").log_probabilities(picture)
    assert segmenter.runtime.log_probabilities(picture) == pytest.approx(expected, abs=0.15)
    assert (to_bytes_image(wait_for(lambda: masks)[-1]) == segmenter(picture).mask).all()
    assert b"site-packages" not in (model.path / "cpu.onnx").read_bytes()


@pytest.mark.parametrize(
    ("name", "checksum"),
    [
        ("fast", 1794033889),
        ("fast-adapted", 3202855865),
        ("fast-whole", 2589128456),
        ("fast-whole-adapted", 186487969),
    ],
)
def test_the_layers_are_those_that_stored_models_hold(name, checksum):
    layers = sorted((key, tuple(each.shape)) for key, each in new(name).state_dict().items())
    assert zlib.crc32(repr(layers).encode()) == checksum


def test_weights_stored_in_half_precision_come_back_as_the_network_that_was_exported(tmp_path):
    network, images = new("fast"), torch.randn(1, 3, 64, 96)
    design = Design(network="fast", width=96, height=64)
    save_model(network, design, CLASSES, tmp_path, cpu_form=False, half=True)
    assert (tmp_path / "model.safetensors").stat().st_size < 3.1e6
    with torch.no_grad():
        assert torch.equal(load_network("fast", len(CLASSES), tmp_path)(images), network(images))


def test_efferdeepnets_backbone_is_the_published_size():
    megabytes = sum(4 * each.numel() for each in new("efferdeepnet").backbone.parameters()) / 1e6
    assert megabytes == pytest.approx(16, abs=0.5)


def test_folding_segformers_head_changes_nothing():
    network, images = new("segformer-b0"), torch.randn(2, 3, 65, 97)
    with torch.no_grad():
        for each in network.model.decode_head.parameters():
            each.add_(0.05 * torch.randn_like(each))
        network.train()(images)
        expected = network.eval()(images)
        assert torch.allclose(network.for_inference()(images), expected, atol=1e-3)
