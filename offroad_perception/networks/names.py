"""The networks' names, apart from the networks so that listing them needs no torch."""

NETWORKS = (
    "fast",
    "efferdeepnet",
    *(f"segformer-b{size}" for size in range(6)),
    *(f"efficientnet-b{size}-unet" for size in (0, 3, 5, 7)),
    "dinov2-small",
    "dinov2-base",
)
ADAPTED = "fast-adapted"  # what `distill` makes of a fast network
IMPORTED = "transformers"  # any semantic-segmentation model of that library
