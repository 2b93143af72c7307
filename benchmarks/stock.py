"""The peers, used as their own documentation has it."""

from offroad_perception.arrays import Array, Picture


class StockSegformer:
    """Frame in, mask out, as transformers documents it. The weights do not affect its speed."""

    def __init__(self, size: str, input_size: tuple[int, int], device: str = "cpu") -> None:
        import transformers

        from offroad_perception.networks.segformer import new_segformer

        self.model = new_segformer(size, classes=10, pretrained=False).model.eval().to(device)
        self._shape, self._device = input_size[::-1], device
        self.processor = transformers.SegformerImageProcessor(
            size={"width": input_size[0], "height": input_size[1]}
        )

    def __call__(self, picture: Picture) -> Array:
        import cv2
        import torch

        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        with torch.inference_mode():
            outputs = self.model(**self.processor(images=rgb, return_tensors="pt").to(self._device))
            [mask] = self.processor.post_process_semantic_segmentation(outputs, [self._shape])
        return mask.cpu().numpy()
