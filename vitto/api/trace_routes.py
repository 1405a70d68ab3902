"""OTLP over HTTP."""

from vitto.api.guards import router

for_agents = router("agent")
