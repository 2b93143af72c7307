"""Write one palette PNG of class ids for each image or frame."""

import argparse
from pathlib import Path

from offroad_perception.cli.options import add_settings, chosen, user_path
from offroad_perception.errors import InputError
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.settings import RecordingSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=user_path, help="A video, a bag, an image or a folder of them."
    )
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="A folder for the masks."
    )
    add_settings(parser, RecordingSettings, without=["frame_rate"])
    add_settings(parser, SegmenterSettings)


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.concurrency import ahead
    from offroad_perception.progress import progress
    from offroad_perception.segmentation.segmenter import Segmenter
    from offroad_perception.sources.images import Images, is_mask_of, write_mask
    from offroad_perception.sources.opening import open_recording

    source, output = (
        open_recording(arguments.input, chosen(arguments, RecordingSettings)),
        arguments.output,
    )
    segmenter = Segmenter(chosen(arguments, SegmenterSettings))
    named, numbered = {}, []
    if isinstance(source, Images):
        named = {file: output / _mask_name(source.name_of(file), 0) for file in source.files}
        _refuse_clashes(named)
    else:
        numbered = sorted(output.glob("[0-9]" * 6 + ".png"))
    for path in filter(Path.exists, [*named.values(), *numbered]):
        if not is_mask_of(path, segmenter.classes):
            raise InputError(f"{path} is no mask of these classes: choose another output")
    masks = (
        (_mask_name(frame.name, index), segmenter(frame.picture, frame.size).mask)
        for index, frame in enumerate(ahead(source.frames()))
    )
    count = 0
    for name, mask in progress(ahead(masks), "segmenting", source.length):
        write_mask(output / name, mask, segmenter.classes)
        count += 1
    print(f"Wrote {count} masks to {output}")
    if stale := [path for path in numbered if int(path.stem) >= count]:
        print(f"{len(stale)} more there, from {stale[0].name} on, are from an earlier run")
    source.require_whole()


def _mask_name(image: str, index: int) -> Path:
    return Path(image).with_suffix(".png") if image else Path(f"{index:06}.png")


def _refuse_clashes(masks: dict[Path, Path]) -> None:
    owners = {image.resolve(): image for image in masks}
    for image, mask in masks.items():
        if other := owners.get(mask.resolve()):
            problem = (
                "overwrite" if other.resolve() == mask.resolve() else "share its name with that of"
            )
            raise InputError(f"the mask of {image} would {problem} {other}")
        owners[mask.resolve()] = image
