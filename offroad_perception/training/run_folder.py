"""Where a run keeps its checkpoint until the model is finished: MODEL.training, beside MODEL."""

import fcntl
import os
import shutil
from pathlib import Path
from typing import Any

import torch

from offroad_perception.errors import InputError, loading, naming
from offroad_perception.files import atomically, check_version, refuse_existing

FORMAT_VERSION = 1


class RunFolder:
    """`identity` holds all that decides the result: only the same run may resume."""

    def __init__(self, model: Path, identity: dict[str, Any]) -> None:
        refuse_existing(model)
        self.path = model.resolve().with_name(f"{model.resolve().name}.training")
        self._checkpoint = self.path / "checkpoint.pt"
        self._identity = identity

    def claim(self) -> None:
        """Hold the folder until this process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = (self.path / "lock").open("w")
        try:
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise InputError(f"another run is training into {self.path}") from None

    def save(self, state: dict[str, Any]) -> None:
        with atomically(self._checkpoint) as partial, partial.open("wb") as file:
            torch.save({"version": FORMAT_VERSION, "identity": self._identity, **state}, file)
            file.flush()
            os.fsync(file.fileno())

    def load(self) -> dict[str, Any] | None:
        if not self._checkpoint.exists():
            return None
        with loading(self._checkpoint):
            state: dict[str, Any] = torch.load(self._checkpoint, "cpu", weights_only=True)
        with naming(self._checkpoint):
            check_version(state, FORMAT_VERSION)
        # Only what was stored is compared, so that a release may add a setting.
        stored = state.pop("identity")
        if changed := [
            key for key, value in stored.items() if self._identity.get(key, value) != value
        ]:
            raise InputError(
                f"{self.path} holds an unfinished run with other {', '.join(changed)}: "
                "repeat that command to resume it, or choose another output"
            )
        return state

    def remove(self) -> None:
        shutil.rmtree(self.path)
