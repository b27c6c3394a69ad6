"""What to evaluate: each recording's files, and the settings of each variant."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product
from pathlib import Path
from typing import Any

from ambient_gaze.errors import InputError
from ambient_gaze.files.settings import SourceSettings, TruthSettings
from ambient_gaze.pipeline import PipelineSettings

Variants = Mapping[str, Mapping[str, Any]]
MOST_VARIANTS = 64
_PATH_SETTINGS = ("camera_info", "screen", "labels", "stimulus", "truth", "profile", "regions", "models_dir")


class InputSettings(TruthSettings, SourceSettings):
    """What all the variants of one recording share."""


@dataclass(frozen=True)
class Job:
    name: str
    path: Path
    inputs: InputSettings
    variants: dict[str, PipelineSettings]

    @property
    def files(self) -> list[str]:
        own = [file for variant in self.variants.values() for file in (variant.profile, variant.regions)]
        return [str(self.path), *self.inputs.files, self.inputs.truth, *own]


def plan_jobs(paths: Sequence[str | Path], variants: Variants | None, settings: Mapping[str, Any]) -> list[Job]:
    """Checks every setting. A variant's own settings are laid over the common ones."""
    files = list(dict.fromkeys(Path(os.path.normpath(Path(path).expanduser().absolute())) for path in paths))
    if not files:
        raise InputError("name at least one recording")
    variants = variants or {str(settings.get("method", "fused")): {}}
    if len(variants) > MOST_VARIANTS:
        raise InputError(f"{len(variants)} variants are over the limit of {MOST_VARIANTS}; compare fewer at a time")
    for name, values in variants.items():
        if shared := [key for key in values if key in InputSettings.model_fields]:
            raise InputError(f"variant {name}: {shared[0]} belongs to the recording, so it cannot differ by variant")
    inputs = {name: value for name, value in settings.items() if name in InputSettings.model_fields}
    common = {name: value for name, value in settings.items() if name not in inputs}
    depth = next(n for n in count(1) if len({file.parts[-n:] for file in files}) == len(files))  # tells them apart
    return [
        Job(
            str(Path(*file.parts[-depth:])),
            file,
            InputSettings.checked(_for_recording(inputs, file)),
            {
                str(name): PipelineSettings.checked(_for_recording({**common, **own}, file))
                for name, own in variants.items()
            },
        )
        for file in files
    ]


def combinations(named: Variants, choices: Mapping[str, Iterable[Any]]) -> dict[str, dict[str, Any]]:
    """Each named variant with every combination of the choices."""
    variants = {}
    for (name, own), *chosen in product((named or {"": {}}).items(), *choices.values()):
        values = dict(zip(choices, chosen, strict=True))
        parts = [str(value) if key.endswith("method") else f"{key}={value}" for key, value in values.items()]
        variants[" ".join(filter(None, (name, *parts)))] = {**own, **values}
    return variants if named or choices else {}


def _for_recording(values: Mapping[str, Any], recording: Path) -> dict[str, Any]:
    """Fill in {dir} and {stem}, and make paths absolute, since a worker may stand in another folder."""
    filled = dict(values)
    for name in _PATH_SETTINGS:
        text = str(values.get(name) or "")
        is_topic = name == "truth" and not (Path(text).suffix or Path(text).is_file())
        if text not in ("", "none") and not is_topic:
            text = text.replace("{dir}", str(recording.parent)).replace("{stem}", recording.stem)
            text = str(Path(text).expanduser().absolute())
        if name in values:
            filled[name] = text
    return filled
