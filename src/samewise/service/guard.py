"""Who may ask, and how much. Every request passes through here before anything reads it."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY, LARGEST_UPLOAD, LARGEST_BATCH = 8 * 2**20, 512 * 2**20, 10_000
RECONCILE = "/reconcile/"

_HOLDING_NO_DATA = ("/", "/healthz", "/openapi.json")
_ALWAYS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store", "Referrer-Policy": "same-origin"}
_OWN_PAGES = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"}
_FOR_OPENREFINE = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "*",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Guard:
    """On loopback, only this machine's own programs and pages get in. Elsewhere, only those who have the token."""

    app: ASGIApp
    token: str
    loopback: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, received = scope["path"], 0
        limit, reconciling = LARGEST_UPLOAD if path == "/uploads" else LARGEST_BODY, path.startswith(RECONCILE)
        too_large = HTTPException(413, f"The request is over the limit of {limit // 2**20} MB.")

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise too_large
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ALWAYS | (_FOR_OPENREFINE if reconciling else _OWN_PAGES))
            await send(message)

        headers = Headers(scope=scope)
        declared = headers.get("content-length", "")
        refusal = self._refusal(path, headers) or (
            too_large if declared.isdecimal() and float(declared) > limit else None
        )
        answer = self.app
        if refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        elif reconciling and scope["method"] == "OPTIONS":
            answer = Response(status_code=204)
        return await answer(scope, counting, with_headers)

    def _refusal(self, path: str, headers: Headers) -> HTTPException | None:
        host = headers.get("host", "")
        if self.loopback and not is_loopback(_host_name(host)):
            return HTTPException(403, "This server answers only to localhost: start it with --host to serve others.")
        if path.startswith(RECONCILE):  # Any website may call these, so the address itself is the secret.
            return (
                None
                if self._is_token(path.split("/")[2])
                else HTTPException(404, "Use the address that the server printed.")
            )
        if self.loopback:
            own = headers.get("origin", f"http://{host}") == f"http://{host}"
            return None if own else HTTPException(403, "Requests from other websites are refused.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if (
            path in _HOLDING_NO_DATA
            or path.startswith("/page/")
            or (scheme.lower() == "bearer" and self._is_token(given))
        ):
            return None
        return HTTPException(
            401, "Send the server's token as 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"}
        )

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())


def _host_name(header: str) -> str | None:
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None
