"""Adapting a model to unlabelled footage, as in the edge-distillation paper."""
