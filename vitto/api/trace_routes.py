"""OTLP over HTTP."""

import asyncio

from fastapi import HTTPException, Request, Response
from google.protobuf.json_format import MessageToJson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from vitto.api.bodies import stated_type
from vitto.api.guards import Vitto, router
from vitto.errors import InvalidError, TooLargeError
from vitto.formats import json_text
from vitto.formats.traces import otlp
from vitto.schemas.spans import Span

for_agents = router("agent")

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_BODY = {
    _JSON: {"schema": {"type": "object"}, "example": {"resourceSpans": []}},
    _PROTOBUF: {"schema": {"type": "string", "format": "binary"}},
}


@for_agents.post("/v1/traces", openapi_extra={"requestBody": {"required": True, "content": _BODY}})
async def export_traces(vitto: Vitto, request: Request) -> Response:
    """Each agent's run becomes a task, 10 s after its trace has ended."""
    is_protobuf = "protobuf" in stated_type(request)
    try:
        spans = await asyncio.to_thread(otlp.from_protobuf if is_protobuf else _from_json, await request.body())
    except TooLargeError:
        raise
    except InvalidError as error:
        raise HTTPException(400, f"body: {error}") from None  # as OTLP has it
    rejected, remark = await vitto.tracing.receive(spans)
    reply = ExportTraceServiceResponse()
    if remark:
        reply.partial_success.rejected_spans, reply.partial_success.error_message = rejected, remark
    if is_protobuf:
        return Response(reply.SerializeToString(), media_type=_PROTOBUF)
    return Response(MessageToJson(reply, indent=None), media_type=_JSON)


def _from_json(body: bytes) -> list[Span]:
    return otlp.from_json(json_text.load(body))
