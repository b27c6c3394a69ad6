"""The base of every group of settings. ROS parameters, options, YAML and the reference page come from these."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ambient_gaze.errors import InputError

SettingsT = TypeVar("SettingsT", bound="Settings")


class Settings(BaseModel):
    """Each field has a default and a description; a number has its range, and its unit in its name."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
        """Build from users' values, refusing a bad or unknown one by name."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}={e['input']!r}: {e['msg']}" for e in error.errors())
            raise InputError("bad setting " + "; ".join(faults)) from None
