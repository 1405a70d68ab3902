"""The plugins that come with Vitto. They use the public API alone, and never block, so none is isolated."""

from vitto.plugins import Plugin
from vitto.plugins.built_in.agent_tools import AgentTools
from vitto.plugins.built_in.consolidation import Consolidation
from vitto.plugins.built_in.decisions import DecisionLearning
from vitto.plugins.built_in.evaluation import AgentEvaluation
from vitto.plugins.built_in.indexer import ProspectiveIndexer
from vitto.plugins.built_in.patterns import PatternExtraction
from vitto.plugins.built_in.recall import OnDemandRecall
from vitto.plugins.built_in.self_learning import SelfLearning
from vitto.plugins.built_in.teaching import ConversationalTeaching
from vitto.plugins.built_in.training import Training

BUILT_IN: tuple[type[Plugin], ...] = (
    AgentEvaluation,
    AgentTools,
    Consolidation,
    ConversationalTeaching,
    DecisionLearning,
    OnDemandRecall,
    PatternExtraction,
    ProspectiveIndexer,
    SelfLearning,
    Training,
)
