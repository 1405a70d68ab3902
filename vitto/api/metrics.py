"""Prometheus metrics. Those of the process and of HTTP are this worker's, and all others the whole cluster's."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from vitto.api.guards import Vitto, router
from vitto.errors import UnavailableError
from vitto.schemas.replies import Stats

for_readers = router("read")


@for_readers.get("/metrics", response_class=Response)
async def metrics(vitto: Vitto) -> Response:
    """While the ledger can't be read, `vitto_up` is 0, and the cluster's figures are left out."""
    stats = None
    with suppress(UnavailableError):
        stats = await vitto.queries.stats()
    return Response(generate_latest(REGISTRY) + generate_latest(_Cluster(stats)), media_type=CONTENT_TYPE_LATEST)


class _Cluster(Collector):
    def __init__(self, stats: Stats | None) -> None:
        self._stats = stats

    def collect(self) -> Iterator[Metric]:
        yield _gauge("up", "Whether this worker can read the ledger to its end.", self._stats is not None)
        if (stats := self._stats) is None:
            return
        for name, counts in {"events": stats.events, "spans": stats.spans}.items():
            family = CounterMetricFamily(f"vitto_{name}", f"The {name}, by what became of them.", labels=["result"])
            for result, count in counts:
                family.add_metric([result], count)
            yield family
        corpus, plugins = stats.corpus, stats.plugins
        statuses = [("active", corpus.active), ("review", corpus.review), ("candidate", corpus.candidates)]
        yield _gauges("items", "Live items.", "status", statuses)
        yield _gauge("self_learned_items", "Served examples that count towards their cap.", corpus.self_learned)
        yield _gauge("agents", "Agents.", stats.agents)
        yield _gauge("lag", "Records of input that are not yet folded.", stats.lag)
        yield _gauge("pending_jobs", "Work that can run now, or is running.", stats.pending_jobs)
        yield _gauge("spent_today_dollars", "Spent on models in this UTC day.", stats.spent_today_usd)
        yield _gauge("daily_budget_dollars", "The most that a day may cost.", stats.daily_budget_usd)
        yield _gauges("model_calls_today", "Calls in this UTC day.", "result", stats.calls_today)
        yield _gauges("model_up", "Whether a model answers.", "model", ((m.name, not m.cause) for m in stats.models))
        paused = ((plugin.id, plugin.status == "paused") for plugin in plugins)
        yield _gauges("plugin_paused", "Whether a plugin is paused on this worker.", "plugin", paused)
        yield _gauges(
            "dead_letters", "Each plugin's open letters.", "plugin", ((p.id, p.dead_letters) for p in plugins)
        )


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"vitto_{name}", about, value)


def _gauges(name: str, about: str, label: str, values: Iterable[tuple[str, float]]) -> Metric:
    family = GaugeMetricFamily(f"vitto_{name}", about, labels=[label])
    for its, value in values:
        family.add_metric([its], value)
    return family
