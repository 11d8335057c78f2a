"""Serves the page, and responds to each client's latest request over a WebSocket."""

import asyncio
import json
import socket
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.responses import Response
from starlette.routing import Route, Router, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from ndotl.errors import Error
from ndotl.tools.preview.file_watcher import watch_input_files
from ndotl.tools.preview.guard import add_origin_guard
from ndotl.tools.preview.session import PreviewSession

DEFAULT_PORT = 7431
MAX_REQUEST_BYTES = 2**20
_PAGE_DIRECTORY = Path(__file__).with_name("page")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def open_listener(port: int | None) -> socket.socket:
    """Listen on loopback. If `port` is None, use DEFAULT_PORT, or any free port if that is in use."""
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return open_listener(0)
        raise Error(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from error


def run_server(session: PreviewSession, listener: socket.socket) -> None:
    """Serve until the process is interrupted."""
    asyncio.run(PreviewServer(session).run(listener))


class PreviewServer:
    """One worker thread makes every call to the session, so the event loop can always receive a newer request."""

    def __init__(self, session: PreviewSession) -> None:
        self._session, self._executor = session, ThreadPoolExecutor(1, "ndotl-preview")
        self._refresh_events: set[asyncio.Event] = set()  # one per client, set when it needs a new frame

    async def run(self, listener: socket.socket) -> None:
        files = [file for file in _PAGE_DIRECTORY.iterdir() if file.suffix in _MEDIA_TYPES]
        routes = [_create_static_route("/" + file.name.removesuffix("index.html"), file) for file in files]
        config = uvicorn.Config(
            add_origin_guard(Router([*routes, WebSocketRoute("/frames", self._handle_connection)])),
            lifespan="off",
            log_level="error",
            proxy_headers=False,
            ws="websockets-sansio",
            ws_max_size=MAX_REQUEST_BYTES,
            ws_per_message_deflate=False,  # compression would take longer than rendering
            timeout_graceful_shutdown=1,
        )
        await _wait_for_first(uvicorn.Server(config).serve([listener]), self._reload_on_change())

    async def _run_on_worker(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function, *arguments)

    async def _reload_on_change(self) -> None:
        async for _ in watch_input_files(self._session):
            await self._run_on_worker(self._session.reload)
            for event in self._refresh_events:
                event.set()

    async def _handle_connection(self, websocket: WebSocket) -> None:
        latest_request, refresh_event = "", asyncio.Event()

        async def receive_requests() -> None:
            nonlocal latest_request
            while (message := await websocket.receive())["type"] == "websocket.receive":
                latest_request = message.get("text") or ""
                refresh_event.set()

        async def send_responses() -> None:
            while await refresh_event.wait():
                refresh_event.clear()
                if not (request := latest_request):
                    continue
                report, pixels = await self._run_on_worker(self._session.render_frame, request)
                header = json.dumps(report).encode()
                await websocket.send_bytes(len(header).to_bytes(4, "little") + header + pixels)
                if report.get("interactive") is False and not refresh_event.is_set():
                    await websocket.send_json(await self._run_on_worker(self._session.describe_frame, request))

        await websocket.accept()
        self._refresh_events.add(refresh_event)
        try:
            with suppress(WebSocketDisconnect):
                await _wait_for_first(receive_requests(), send_responses())
        finally:
            self._refresh_events.discard(refresh_event)


def _create_static_route(path: str, file: Path) -> Route:
    return Route(
        path, partial(lambda content, _: Response(content, media_type=_MEDIA_TYPES[file.suffix]), file.read_bytes())
    )


async def _wait_for_first(*coroutines: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
