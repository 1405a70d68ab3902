"""Traces as tasks: `otlp` and `langfuse` read spans, `runs` divides them, and `tasks` makes the events."""
