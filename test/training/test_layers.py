import copy

import pytest
import torch

from offroad_perception.errors import InputError
from offroad_perception.networks.fast import FastNetwork
from offroad_perception.segmentation.folder import Design
from offroad_perception.segmentation.scoring import Scorer
from offroad_perception.training.layers import freeze, learning, new_optimiser
from offroad_perception.training.recipe import Recipe


@pytest.fixture
def scorer():
    torch.manual_seed(0)
    return Scorer(FastNetwork(10, pretrained=False), Design(network="fast", width=96, height=64))


def test_frozen_layers_keep_their_weights_and_statistics_while_the_rest_learn(scorer):
    freeze(scorer.network, ("backbone.[01].*",))
    before = copy.deepcopy(scorer.network.state_dict())
    optimiser = new_optimiser(scorer, Recipe.load("default"))
    with learning(scorer), torch.autocast("cpu", torch.bfloat16):
        scorer(255 * torch.rand(2, 64, 96, 3)).float().square().mean().backward()
    optimiser.step()
    after = scorer.network.state_dict()
    changed = {name[:10] for name in before if not torch.equal(before[name], after[name])}
    assert {"backbone.2", "decoder.cl"} <= changed and not {"backbone.0", "backbone.1"} & changed
    assert not any("forward" in vars(layer) for layer in scorer.modules())


@pytest.mark.parametrize(("pattern", "message"), [("bakbone.*", "matches no"), ("*", "left to")])
def test_freezing_nothing_or_everything_is_a_mistake(scorer, pattern, message):
    with pytest.raises(InputError, match=message):
        freeze(scorer.network, (pattern,))


def test_the_backbone_gets_its_share_of_the_rate(scorer):
    groups = new_optimiser(scorer, Recipe.load("default", {"backbone_rate": 0.25})).param_groups
    slow = {each for group in groups if group["share"] == 0.25 for each in group["params"]}
    assert slow == set(scorer.network.backbone.parameters())


def test_by_default_the_groups_are_those_that_stored_checkpoints_hold(scorer):
    weights, biases = new_optimiser(scorer, Recipe.load("default")).param_groups
    assert list(map(id, weights["params"])) == [id(p) for p in scorer.parameters() if p.ndim > 1]
    assert (weights["weight_decay"], biases["weight_decay"]) == (0.01, 0)
