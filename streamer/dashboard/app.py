"""The web application: the routes and the page's files, behind the guard."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from streamer.core.errors import StreamerError
from streamer.dashboard.alerts import Alerter
from streamer.dashboard.changes import Conflict
from streamer.dashboard.database import CannotStore
from streamer.dashboard.desk import Desk
from streamer.dashboard.guard import SIGN_IN_PATH, Access, Guard
from streamer.dashboard.routes.editing import editing_routes
from streamer.dashboard.routes.events import event_routes
from streamer.dashboard.routes.metrics import metrics_routes
from streamer.dashboard.routes.reading import reading_routes
from streamer.dashboard.schemas import COMPONENTS

if TYPE_CHECKING:
    from streamer.dashboard.intake import Intake  # It loads Numba, which a server that follows a topic is spared.

PAGE = Path(__file__).with_name("page")
_SESSION_SECONDS = 30 * 86400
_STATUSES: dict[type, int] = {Conflict: 409, CannotStore: 507}


def build_app(desk: Desk, intake: "Intake | None", alerter: Alerter | None, access: Access) -> ASGIApp:
    app = FastAPI(
        title="streamer",
        summary="Dialogue acts, reply links and unanswered questions in live chat",
        version=version("chat-streamer"),
        docs_url=None,  # FastAPI's viewers load their scripts from a CDN.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.include_router(event_routes(desk.store, intake))
    app.include_router(reading_routes(desk))
    app.include_router(editing_routes(desk))
    app.include_router(metrics_routes(desk.store, alerter))
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and browsers then refuse it.
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/health", tags=["server"])
    async def health() -> dict[str, str]:
        """Needs no token."""
        return {"status": "ok"}

    @app.post(SIGN_IN_PATH, status_code=204, tags=["server"])
    async def sign_in(request: Request, response: Response, token: Annotated[str, Body(embed=True)]) -> None:
        """Trade the token for a cookie, since a browser's event stream cannot send a header."""
        if not access.is_token(token):
            raise HTTPException(401, "that is not the token")
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(*access.cookie, max_age=_SESSION_SECONDS, httponly=True, samesite="strict", secure=secure)

    @app.exception_handler(StreamerError)
    async def explain(_: Request, error: StreamerError) -> Response:
        return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 422))

    @app.exception_handler(ClientDisconnect)
    async def let_go(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=400)

    schema = app.openapi()
    schema["components"]["schemas"] |= COMPONENTS
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}] if access.token else []
    return Guard(app, access)
