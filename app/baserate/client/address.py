"""A service's address."""

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from baserate.model.fields import Strict


class Address(Strict):
    """Where a service is, and the token to call it with."""

    url: str = Field(
        "http://127.0.0.1:8000",
        description="The service's address.",
        json_schema_extra={"envvar": "BASERATE_URL"},
    )
    token: str | None = Field(
        None, description="Your token.", json_schema_extra={"envvar": "BASERATE_TOKEN"}, repr=False
    )

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        parts = urlsplit(url := url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://127.0.0.1:8000")
        if parts.username or parts.query or parts.fragment:
            raise ValueError("takes no user, query or fragment; give the token apart")
        return url.rstrip("/")

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: str) -> str:
        if not ((token := token.strip()).isascii() and token.isprintable()):
            raise ValueError("has a character that no token has")
        return token
