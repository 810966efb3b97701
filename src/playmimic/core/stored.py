"""The base of everything that is kept as JSON."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    # JSON has no infinity, and unbounded spaces need one.
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")
