"""Other people's models, as the transformers library saves them."""

from functools import partial

import cv2
import numpy as np
import pytest
import torch
import transformers
from scenes import scene

from offroad_perception.errors import InputError
from offroad_perception.segmentation import cpu
from offroad_perception.segmentation.lookup import find_classes
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import ModelSettings, SegmenterSettings

LABELS = dict(enumerate(["Road", "dirt track", "tree", "bed ", "yeti", "yeti"]))


def tiny_segformer():
    config = transformers.SegformerConfig(
        hidden_sizes=[8, 16, 40, 32],
        depths=[1] * 4,
        decoder_hidden_size=16,
        id2label=LABELS,
        initializer_range=0.2,
    )
    processor = transformers.SegformerImageProcessor(
        size={"width": 96, "height": 64}, image_mean=[0.1, 0.5, 0.9], image_std=[0.2, 0.4, 0.3]
    )
    return transformers.SegformerForSemanticSegmentation(config), processor


def tiny_mobilevit():
    """Unlike SegFormer, it takes blue first and does not normalise."""
    config = transformers.MobileViTConfig(
        hidden_sizes=[16, 16, 16],
        neck_hidden_sizes=[8] * 7,
        aspp_out_channels=8,
        output_stride=16,
        id2label=LABELS,
        initializer_range=0.2,
    )
    processor = transformers.MobileViTImageProcessor(
        size={"width": 64, "height": 64}, do_center_crop=False
    )
    return transformers.MobileViTForSemanticSegmentation(config), processor


@pytest.mark.parametrize("make", [tiny_segformer, tiny_mobilevit])
def test_gives_what_the_model_gives_with_its_own_preprocessing(make, tmp_path, monkeypatch):
    # In float32 on every processor: random weights magnify bfloat16's rounding.
    monkeypatch.setattr(cpu, "compile_for_cpu", partial(cpu.compile_for_cpu, exact=True))
    torch.manual_seed(0)
    model, processor = make()
    picture = cv2.resize(scene(0)[0], (processor.size["width"], processor.size["height"]))
    inputs = processor(images=picture[..., ::-1].copy(), return_tensors="pt")["pixel_values"]
    with torch.no_grad():
        for layer in model.modules():  # so that batch norm passes on a signal, as when trained
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
                torch.nn.init.ones_(layer.weight)
        model.train()(torch.cat([inputs, inputs.flip(1), 1 - inputs]))
        expected = model.eval()(inputs).logits[0].softmax(0).numpy()
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)

    segmenter = Segmenter(SegmenterSettings(model=str(tmp_path), device="cpu"))
    assert np.ptp(expected, axis=(1, 2)).max() > 0.1, "too flat an output to tell anything by"
    assert np.abs(np.exp(segmenter.runtime.log_probabilities(picture)) - expected).mean() < 0.01


def test_classes_come_from_a_shipped_set_and_strangers_are_named_hazards(tmp_path, caplog):
    tiny_segformer()[0].config.save_pretrained(tmp_path)
    classes = find_classes(ModelSettings(model=str(tmp_path)))
    assert [each.role for each in classes] == ["route", "route", "background", *["hazard"] * 3]
    assert classes.classes[4].cost == 100
    assert "no entry for yeti, yeti_5" in caplog.text


def test_a_model_on_the_hub_that_does_not_segment_is_refused_by_name():
    with pytest.raises(InputError, match="facebook/dinov2-small"):
        Segmenter(SegmenterSettings(model="facebook/dinov2-small"))


def test_a_backbone_without_a_trained_head_is_refused(tmp_path):
    model, processor = tiny_segformer()
    model.segformer.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a trained segmentation model"):
        Segmenter(SegmenterSettings(model=str(tmp_path)))
