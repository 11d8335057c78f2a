"""Rejects cross-origin requests and DNS rebinding."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port is accepted, since a tunnel may forward the page to another.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1)(:\d{1,5})?", re.IGNORECASE)
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def add_origin_guard(app: ASGIApp) -> ASGIApp:
    """Wrap `app` to reject a Host that is not loopback, and an Origin that is not the page's own."""

    async def check_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        headers, is_socket = Headers(scope=scope), scope["type"] == "websocket"
        host = headers.get("host", "")
        origin = headers.get("origin", None if is_socket else f"http://{host}")
        if _LOOPBACK.fullmatch(host) and origin == f"http://{host}":
            await app(scope, receive, send_with_headers)
        elif is_socket:
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse("The preview answers only its own page, on this machine.", 403)(
                scope, receive, send
            )

    return check_request
