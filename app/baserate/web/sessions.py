"""Sign-in cookies and the cross-site request check. Only the dashboard reads the cookie."""

import re
from urllib.parse import quote, unquote, urlsplit

from fastapi import Request, Response

from baserate.errors import Forbidden

COOKIE = "baserate_token"
SECONDS = 14 * 24 * 3600

# Browsers read "//host", "/\host" and "/<tab>/host" as another site.
_LOCAL = re.compile(r"/(?!/)[!-\[\]-~]*")


def token_in(request: Request) -> str | None:
    return unquote(request.cookies.get(COOKIE, "")) or None


def remember(request: Request, response: Response, token: str) -> None:
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        COOKIE, quote(token, safe=""), SECONDS, httponly=True, samesite="lax", secure=secure
    )


def forget(response: Response) -> None:
    response.delete_cookie(COOKIE, httponly=True)


def require_own_page(request: Request) -> None:
    """Refuse a post unless the browser says that it comes from one of these pages."""
    if site := request.headers.get("sec-fetch-site"):
        own = site == "same-origin"
    else:
        # Over plain HTTP, browsers send no Sec-Fetch-Site.
        host = request.headers.get("origin", "").partition("://")[2]
        own = bool(host) and host == request.headers.get("host")
    if not own:
        raise Forbidden("This form was not sent from one of these pages, so nothing was done.")


def local_address(address: str) -> str:
    """Return the address if it is on this site, and the front page otherwise."""
    return address if _LOCAL.fullmatch(address) and not urlsplit(address).netloc else "/"
