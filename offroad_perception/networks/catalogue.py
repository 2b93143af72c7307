"""From a network's name to the network."""

from pathlib import Path

from offroad_perception.errors import loading
from offroad_perception.networks.base import Network
from offroad_perception.networks.names import ADAPTED, IMPORTED

# Each family is imported when asked for: timm and transformers take seconds apiece.


def build_network(name: str, classes: int, pretrained: bool) -> Network:
    """A new network. With `pretrained`, its backbone comes from the hub, if it has one there."""
    family, _, size = name.removesuffix("-unet").partition("-")
    if name in ADAPTED:
        from offroad_perception.networks.adapted import AdaptedNetwork

        return AdaptedNetwork(classes, whole=size.startswith("whole"))
    if family == "fast":
        from offroad_perception.networks.fast import FastNetwork

        return FastNetwork(classes, pretrained, whole=size == "whole")
    if family == "efferdeepnet":
        from offroad_perception.networks.efferdeepnet import EfferDeepNet

        return EfferDeepNet(classes)
    if family == "efficientnet":
        from offroad_perception.networks.unet import EfficientUNet

        return EfficientUNet(size, classes, pretrained)
    if family == "dinov2":
        from offroad_perception.networks.dinov2 import DinoNetwork

        return DinoNetwork(size, classes)
    from offroad_perception.networks.segformer import new_segformer

    return new_segformer(size, classes, pretrained)


def load_network(name: str, classes: int, folder: Path) -> Network:
    """The network that `Network.save` left in `folder`, in evaluation mode."""
    with loading(folder):
        if name == IMPORTED or name.startswith("segformer"):
            from offroad_perception.networks.segformer import load_transformers

            return load_transformers(folder).eval()
        network = build_network(name, classes, pretrained=False)
        network.load(folder)
        return network.eval()
