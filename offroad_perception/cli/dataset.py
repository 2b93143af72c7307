"""Check labelled images, and show each class's share and which occur together."""

import argparse

from offroad_perception.cli.options import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=user_path, help="A folder of labelled images.")
    parser.add_argument(
        "-o", "--output", type=user_path, help="A folder for the co-occurrence heat map."
    )
    parser.add_argument("--classes", default="", help="Count in this class set, by name or file.")
    parser.add_argument("--mapping", default="", help="A YAML file of 'data class: class' lines.")


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.segmentation.classes import ClassSet
    from offroad_perception.training.datasets import open_dataset

    data = open_dataset(arguments.data, arguments.classes)
    classes = ClassSet.load(arguments.classes) if arguments.classes else data.classes
    census = data.in_classes(classes, arguments.mapping).census()
    present = (census > 0).astype(int)
    shares = census.sum(0) / max(1, census.sum())

    sizes = ", ".join(f"{len(data.split(name))} {name}" for name in data.splits)
    width = max(map(len, classes.names))
    print(f"{data.layout}: {sizes}\n{'':{width}}   pixels   images")
    for name, share, images in zip(classes.names, shares, present.sum(0), strict=True):
        print(f"{name:{width}} {share:8.2%} {images:8}")
    if arguments.output:
        from offroad_perception.training.plots import plot_matrix

        path = arguments.output / "co-occurrence.png"
        plot_matrix(present.T @ present, classes.names, "Images that hold both classes", path)
        print(f"Wrote {path}")
