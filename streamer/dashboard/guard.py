"""Who may talk to the server: the checks that every request passes, and the headers that every answer gets."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SIGN_IN_PATH = "/api/session"
EVENTS_PATH = "/events"
MAX_BODY_BYTES = 2 * 2**20

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True, repr=False)
class Access:
    """`names` are the host names, beside localhost, that people reach the server by."""

    token: str | None = None
    names: frozenset[str] = frozenset()

    @cached_property
    def cookie(self) -> tuple[str, str]:
        """Its name and value. Ports share cookies, so each token has its own name, and the value is not the token."""
        digest = hmac.new((self.token or "").encode(), b"streamer session", hashlib.sha256).hexdigest()
        return f"streamer-{digest[:8]}", digest[8:]

    def is_token(self, given: str) -> bool:
        return self.token is not None and _equal(given, self.token)

    def knows_host(self, name: str) -> bool:
        """Another site can point a name of its own at this machine, but not an address."""
        if is_loopback(name) or name in self.names:
            return True
        return self.token is not None and _address(name) is not None

    def admits(self, request: Request) -> bool:
        if self.token is None:
            return True
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        name, value = self.cookie
        return (
            (scheme.lower() == "bearer" and self.is_token(bearer))
            or _equal(request.cookies.get(name, ""), value)
            # Many platforms' webhooks can set nothing but the URL.
            or (request.scope["path"] == EVENTS_PATH and self.is_token(request.query_params.get("token", "")))
        )


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, _limited(receive), send_with_headers)

    def _refusal(self, request: Request) -> JSONResponse | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        if not self.access.knows_host(_host_name(host)):
            return _refuse(400, "this server is not known by that host name: start it with --allow-host NAME")
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            return _refuse(403, "requests from other websites are refused; a proxy must pass the Host header on")
        if request.method in ("GET", "HEAD") and (path in ("/", "/health") or path.startswith("/page/")):
            return None  # These hold no data, and a link on another site may lead to the page.
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return _refuse(403, "requests from other websites are refused")
        if path != SIGN_IN_PATH and not self.access.admits(request):
            return _refuse(401, "the token is missing or wrong: send the header Authorization: Bearer TOKEN")
        return None


def _limited(receive: Receive) -> Receive:
    """Starlette has such a limit, but its refusal gives neither the size nor the remedy."""
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES:,} bytes: split it")
        return message

    return receive_within_limit


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or (address is not None and address.is_loopback)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, {"www-authenticate": "Bearer"} if status == 401 else None)
