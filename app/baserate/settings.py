"""The service's settings, from the environment. The limits on input are in `model/limits.py`."""

import ipaddress
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BASERATE_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: str = Field("sqlite:///baserate.db", repr=False)
    admin_token: SecretStr | None = None
    rate_limit: float = Field(200, ge=0, allow_inf_nan=False)
    cors_origins: CommaSeparated = []
    trusted_proxies: CommaSeparated = ["127.0.0.1", "::1"]
    log_level: Annotated[Literal["info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    write_wait_seconds: float = Field(30, gt=0, le=3600)
    drain_seconds: int = Field(0, ge=0, le=3600)
    cache_megabytes: PositiveInt = 1024
    computations: PositiveInt = 3
    waiting_computations: PositiveInt = 32

    @field_validator("admin_token")
    @classmethod
    def _long_enough(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        # A secret that came from a file often ends in a line break, which no header can carry.
        text = token.get_secret_value().strip()
        if len(text) < 16 or not (text.isascii() and text.isprintable()):
            raise ValueError("must have at least 16 characters, all printable ASCII")
        return SecretStr(text)

    @field_validator("cors_origins")
    @classmethod
    def _origins(cls, given: list[str]) -> list[str]:
        origins = [origin.lower().removesuffix("/") for origin in given]
        for origin in origins:
            if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/*]+", origin):
                raise ValueError(f"{origin!r} is neither * nor an origin like https://example.org")
        return origins

    @field_validator("trusted_proxies")
    @classmethod
    def _networks(cls, given: list[str]) -> list[str]:
        for network in set(given) - {"*"}:
            ipaddress.ip_network(network)
        return given
