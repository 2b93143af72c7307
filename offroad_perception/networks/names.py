"""The networks' names, apart from the networks so that listing them needs no torch."""

NETWORKS = (
    "fast",
    "fast-whole",
    "efferdeepnet",
    *(f"segformer-b{size}" for size in range(6)),
    *(f"efficientnet-b{size}-unet" for size in (0, 3, 5, 7)),
    "dinov2-small",
    "dinov2-base",
)
ADAPTED = ("fast-adapted", "fast-whole-adapted")  # what `distill` makes of the fast networks
IMPORTED = "transformers"  # any semantic-segmentation model of that library
