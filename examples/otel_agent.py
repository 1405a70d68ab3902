"""An agent that knows nothing of Vitto. It only exports traces, with OpenTelemetry's own packages.

pip install openai opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
    pip install opentelemetry-instrumentation-genai-openai
export OTEL_SERVICE_NAME=writer OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://localhost:3003/v1/traces

export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY
python otel_agent.py "Write a haiku about the autumn wind."
"""

import os
import sys

from openai import OpenAI
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=provider)

with provider.get_tracer("writer").start_as_current_span("write") as span:
    messages = [{"role": "user", "content": sys.argv[1]}]
    reply = OpenAI().chat.completions.create(model=os.environ.get("MODEL", "gpt-4o-mini"), messages=messages)
print(f"{reply.choices[0].message.content}\n\nTask {span.get_span_context().trace_id:032x}")
