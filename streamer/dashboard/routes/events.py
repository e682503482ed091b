"""POST /events."""

import codecs
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response

from streamer.codecs.json import split_list
from streamer.core.errors import InvalidEvent
from streamer.dashboard.guard import EVENTS_PATH, MAX_BODY_BYTES
from streamer.dashboard.routes import json_response
from streamer.dashboard.schemas import AnnotatedEvent, ChatEvent, Rejected, Skipped, json_content
from streamer.dashboard.store import ChatStore
from streamer.mappings.forms import record_from_form
from streamer.mappings.names import OWN_FORM, VENDORS
from streamer.mappings.recognise import vendor

if TYPE_CHECKING:
    from streamer.dashboard.intake import Intake

MAX_RECORDS = 10_000

_FORM = "application/x-www-form-urlencoded"
_FORMATS = (OWN_FORM, *VENDORS)
_LINE_THAT_OPENS_AN_OBJECT = re.compile(rb"(\n|}[ \t\r]*\n\s*){")
_RESULTS = json_content(AnnotatedEvent, Skipped, Rejected, or_list=True)


def event_routes(store: ChatStore, intake: "Intake | None") -> APIRouter:
    router = APIRouter(tags=["events"])

    @router.post(
        EVENTS_PATH,
        openapi_extra={"requestBody": {"required": True, **json_content(ChatEvent, or_list=True)}},
        response_class=Response,
        responses={
            200: {"description": "Every record was annotated or skipped", **_RESULTS},
            207: {"description": "Some records were rejected, and the rest annotated", **_RESULTS},
            400: {"description": "The list is not JSON, or the format is unknown"},
            409: {"description": "This server follows a topic"},
            413: {"description": f"The body is over {MAX_BODY_BYTES:,} bytes or {MAX_RECORDS:,} records"},
            422: {"description": "Every record was rejected", **_RESULTS},
            503: {"description": "Live conversations fill the memory allowed. Nothing was taken"},
        },
    )
    async def annotate(
        request: Request,
        format: Annotated[str | None, Query(description=f"The sender: {', '.join(_FORMATS)}")] = None,
    ) -> Response:
        """Annotate one event, a list, JSON Lines or a form, for the dashboard too. Several are answered with a list."""
        if intake is None:
            raise HTTPException(409, "this server follows a topic: publish events to the worker's input topic")
        if format not in (None, *_FORMATS):
            raise HTTPException(400, f"that format is unknown: choose from {', '.join(_FORMATS)}")
        body = (await request.body()).removeprefix(codecs.BOM_UTF8).strip()
        if challenge := _slack_challenge(body):
            return json_response({"challenge": challenge})
        records, is_list = _records(body, request.headers.get("content-type", ""))
        mapping = intake.mapping if format is None else None if format == OWN_FORM else vendor(format, intake.redacts)
        if store.full and not intake.only_close(records, mapping):
            remedy = "try again when some have ended, or restart with a larger --max-memory"
            raise HTTPException(503, f"live conversations fill the memory allowed: {remedy}", {"retry-after": "30"})
        results, rejected = await intake.take(records, mapping)
        status = 200 if not rejected else 422 if rejected == len(results) else 207
        if status == 200 and "x-twilio-signature" in request.headers:  # Twilio logs any JSON answer as an error.
            return Response("<Response/>", media_type="text/xml")
        body = b"[%b]" % b",".join(results) if is_list or len(results) != 1 else results[0]
        return Response(body, status, media_type="application/json")

    return router


class _SlackCheck(msgspec.Struct):
    """What Slack posts to a new Events API address, and wants back."""

    type: Literal["url_verification"]
    challenge: str


def _slack_challenge(body: bytes) -> str | None:
    if b"url_verification" in body:
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(body, type=_SlackCheck).challenge
    return None


def _records(body: bytes, content_type: str) -> tuple[list[bytes], bool]:
    """The body's records, and whether it is a list of them."""
    if content_type.lower().startswith(_FORM) and body[:1] not in b"{[":  # curl -d calls JSON a form too.
        return [record_from_form(body)], False
    if body.startswith(b"["):
        try:
            records = split_list(body)
        except InvalidEvent as error:
            raise HTTPException(400, str(error)) from None
    elif _is_json_lines(body):
        records = [line for line in body.split(b"\n") if line.strip()]
    else:
        return [body], False
    if len(records) > MAX_RECORDS:
        raise HTTPException(413, f"the list has {len(records):,} records and the limit is {MAX_RECORDS:,}: split it")
    return records, True


def _is_json_lines(body: bytes) -> bool:
    """As against one object that is spread over lines."""
    try:
        if _LINE_THAT_OPENS_AN_OBJECT.search(body):
            split_list(b"[%b]" % body)
    except InvalidEvent:
        return True
    return False
