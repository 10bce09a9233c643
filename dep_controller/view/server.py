"""The web server. viser's own would take commands from any page that the browser has open."""

import contextlib
import io
import re
from http import HTTPStatus
from typing import Any
from unittest import mock

import viser
from websockets.asyncio import server as websocket_server

HOST = "127.0.0.1"

# Any port, since a tunnel may change it. Another name is another site, wherever it points.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?")
# Nothing comes from elsewhere, and no other page may frame this one and steal its clicks.
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "connect-src ws://{host} data: blob:; frame-ancestors 'none'; form-action 'none'"
)


class PageServer(viser.ViserServer):
    """Listens on loopback, and talks only to its own page."""

    def __init__(self, port: int, label: str) -> None:
        listen = websocket_server.serve
        guarded = []

        def listen_guarded(*arguments: Any, process_request: Any, **options: Any) -> Any:
            guarded.append(True)
            return listen(*arguments, process_request=_guard(process_request), **options)

        # viser has no hook for requests, and no way to keep its banner back.
        with (
            mock.patch.object(websocket_server, "serve", listen_guarded),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            super().__init__(HOST, port, label, verbose=False)
        if not guarded:
            self.stop()
            raise RuntimeError(f"viser {viser.__version__} cannot be kept to its own page")

    @property
    def url(self) -> str:
        """The address of the page."""
        return f"http://{HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Never: it would put the arm on the internet."""

    def stop(self) -> None:
        """Stop listening."""
        with contextlib.redirect_stdout(io.StringIO()):
            super().stop()


def _guard(serve_file: Any) -> Any:
    def answer(connection: Any, request: Any) -> Any:
        host, origin = (", ".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        # A browser names the origin of every socket; a plain visit has none.
        needs_origin = origin or "Upgrade" in request.headers
        if not _OWN_HOST.fullmatch(host) or (needs_origin and origin != f"http://{host}"):
            return connection.respond(HTTPStatus.FORBIDDEN, "Only this page may ask.\n")
        if request.path != "/":  # With a query, the page would show a scene of the link's making.
            response = connection.respond(HTTPStatus.FOUND, "")
            response.headers["Location"] = "/"
            return response
        if (response := serve_file(connection, request)) is not None:
            response.headers["Content-Security-Policy"] = _POLICY.format(host=host)
        return response

    return answer
