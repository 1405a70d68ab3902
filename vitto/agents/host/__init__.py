"""Implements what plugins see as `self.vitto`."""

from vitto.agents.host.model import ModelAccess
from vitto.agents.host.reads import Reader
from vitto.agents.host.writes import Writer
from vitto.operations import Log
from vitto.plugins.host import Host
from vitto.plugins.registry import Registry
from vitto.projections.folder import Projections
from vitto.schemas.keys import Keyring


def host(log: Log, projections: Projections, keys: Keyring, plugins: Registry, model: ModelAccess) -> Host:
    wiring = log, projections, keys, plugins
    return Host(Reader(*wiring), Writer(model, *wiring), model)
