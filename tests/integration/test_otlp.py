"""`POST /v1/traces`, from OpenTelemetry's own exporter and as JSON."""

import gzip
import json
import uuid

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.harness import Server, eventually
from tests.spans import chat, export, span

SUCCESS = {"vitto.outcome.success": True}


def test_the_sdks_exporter_alone_makes_a_learned_example(server, agent):
    provider = TracerProvider(resource=Resource({"service.name": agent}), shutdown_on_exit=False)
    provider.add_span_processor(
        SimpleSpanProcessor(OTLPSpanExporter(f"{server.url}/v1/traces", compression=Compression.Gzip))
    )
    tracer, attributes = provider.get_tracer("test"), chat("Write a haiku.", "Autumn wind.")
    with tracer.start_as_current_span("run", attributes=SUCCESS) as root:
        tracer.start_span(
            "chat", attributes={k: v if isinstance(v, str) else json.dumps(v) for k, v in attributes.items()}
        ).end()
    provider.shutdown()
    assert eventually(lambda: server.served(agent)) == {f"{root.get_span_context().trace_id:032x}"}
    assert server.context(agent, "Write a haiku on rain.")["examples"][0]["output"] == "Autumn wind."


def test_spans_at_two_workers_make_one_task_though_one_is_killed(server, agent, tmp_path):
    traces = [uuid.uuid4().hex for _ in range(16)]  # some fall to each worker
    with Server(tmp_path, server.kafka) as other:
        calls = (span("call", "root", chat(f"Task {trace}.", "Done."), trace=trace) for trace in traces)
        assert other.post("/v1/traces", export(*calls)) == {}
        other.kill()
    roots = export(*(span("root", None, {"gen_ai.agent.name": agent}, trace=trace) for trace in traces))
    server.http.post(
        "/v1/traces", content=gzip.compress(json.dumps(roots).encode()), headers={"Content-Encoding": "gzip"}
    )
    eventually(lambda: len(server.examples(agentId=agent)) == len(traces))
    assert {item["taskId"] for item in server.examples(agentId=agent)} == set(traces)


def test_a_reply_says_what_was_wrong_with_spans(server):
    reply = server.post("/v1/traces", export(span("call", None, {"gen_ai.operation.name": "chat"})))
    assert "CAPTURE_MESSAGE_CONTENT" in reply["partialSuccess"]["errorMessage"]
    assert server.post("/v1/traces", export(span("")))["partialSuccess"]["rejectedSpans"] == "1"


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"Content-Type": "application/x-protobuf"}, b"\xff\xff", 400),
        ({}, b"[]", 400),
        ({"Content-Encoding": "gzip"}, gzip.compress(b"{}")[:-6], 400),
        ({"Content-Encoding": "br"}, b"{}", 415),
        ({"Content-Encoding": "gzip"}, gzip.compress(b" " * 2**20) * 1000, 413),
    ],
    ids=["not protobuf", "not OTLP", "cut off", "unknown encoding", "a gigabyte"],
)
def test_a_bad_body_is_refused(server, headers, body, status):
    assert server.http.post("/v1/traces", content=body, headers=headers).json()["status"] == status
