"""Traces as tasks: `otlp` and `langfuse` read spans, and `runs` makes a task of each agent's run."""
