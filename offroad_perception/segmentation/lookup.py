"""From what `model:=` was given to a model folder and its classes."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from offroad_perception.errors import InputError, loading
from offroad_perception.files import atomically, cache_folder, fingerprint, shipped
from offroad_perception.segmentation.classes import ClassSet, TerrainClass
from offroad_perception.segmentation.folder import FORMAT_VERSION, MANIFEST, ModelFolder
from offroad_perception.segmentation.settings import ModelSettings

log = logging.getLogger(__name__)


def find_model(settings: ModelSettings) -> ModelFolder:
    """The checked model. A transformers model is converted into the cache the first time."""
    place, classes = _locate(settings.model), find_classes(settings)
    if (place / MANIFEST).is_file():
        model = ModelFolder.open(place)
    else:
        source = str(place) if Path(settings.model).expanduser().exists() else settings.model

        def convert(into: Path) -> None:
            from offroad_perception.segmentation.importing import import_transformers

            import_transformers(source, classes, into)

        # A hub snapshot's path names its revision, and its files arrive one by one.
        files = sorted(place.iterdir()) if source == str(place) else [str(place)]
        model = _cached(fingerprint(*files), convert)
    model.verify()
    return replace(model, classes=classes)


def with_cpu_form(model: ModelFolder) -> ModelFolder:
    """`model`, or if it was stored without a CPU form, a copy in the cache that has one."""
    if model.has_cpu_form:
        return model

    def convert(into: Path) -> None:
        from offroad_perception.segmentation.saving import copy_with_cpu_form

        copy_with_cpu_form(model, into)

    cached = _cached(fingerprint(model.design, model.checksums), convert)
    cached.verify()
    return replace(cached, classes=model.classes)


def find_classes(settings: ModelSettings) -> ClassSet:
    """What the model's ids mean. Quick: it loads no weights."""
    place = _locate(settings.model)
    chosen = ClassSet.load(settings.classes) if settings.classes else None
    if (place / MANIFEST).is_file():
        own = ModelFolder.open(place).classes
        if chosen is None:
            return own
        if not set(chosen.names) & set(own.names):
            raise InputError(f"{settings.classes} names none of {', '.join(own.names)}")
        entries = {each.name: each for each in (*own, *chosen)}
        return ClassSet(tuple(entries[name] for name in own.names))
    names = _label_names(settings.model, place / "config.json")
    chosen = chosen or _best_shipped_set(names)
    entries = {_plain(each.name): each for each in chosen}
    if strangers := [name for name in names if name not in entries]:
        log.warning("no entry for %s: kept sharp and counted as hazards", ", ".join(strangers))
    return ClassSet(tuple(entries.get(name, TerrainClass(name=name)) for name in names))


def _locate(name: str) -> Path:
    """The folder that holds the model's model.yaml or config.json."""
    path = Path(name).expanduser() if name else shipped("models", "offroad")
    if (path / MANIFEST).is_file() or (path / "config.json").is_file():
        return path
    if path.exists():
        raise InputError(f"{path} is not a model folder: it holds no {MANIFEST} or config.json")
    # A mistyped path must not be sent to the hub as a name.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or path.parent.exists():
        raise InputError(f"model folder {path} does not exist")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with loading(f"'{name}', which is no folder here, from the hub"):
        config = try_to_load_from_cache(name, "config.json")  # a robot is usually offline
        return Path(
            config if isinstance(config, str) else hf_hub_download(name, "config.json")
        ).parent


def _label_names(model: str, config: Path) -> list[str]:
    with loading(config):
        if not (labels := json.loads(config.read_bytes()).get("id2label")):
            raise InputError(
                f"{model} is not a segmentation model: its config.json has no id2label"
            )
        names = [_plain(labels[str(id_)]) for id_ in range(len(labels))]
    return [f"{name}_{id_}" if name in names[:id_] else name for id_, name in enumerate(names)]


def _plain(label: str) -> str:
    """'Dirt track, path ' becomes 'dirt_track'."""
    return re.sub(r"[\s-]+", "_", re.split("[,;]", label)[0].strip().lower())


def _best_shipped_set(names: list[str]) -> ClassSet:
    sets = [ClassSet.load(path.stem) for path in sorted(shipped("config", "classes").iterdir())]
    return max(sets, key=lambda each: (len(set(each.names) & set(names)), -len(each)))


def _cached(key: str, convert: Callable[[Path], None]) -> ModelFolder:
    folder = cache_folder("models", f"{FORMAT_VERSION}-{key}")
    if not folder.exists():
        log.info("converting the model, once, into %s", folder)
        try:
            with atomically(folder) as partial:
                convert(partial)
        except OSError:
            if not folder.exists():  # otherwise another node got there first
                raise
    return ModelFolder.open(folder)
