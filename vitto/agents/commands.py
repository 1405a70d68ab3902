"""Which rule takes each command that needs neither a plugin nor the budget."""

from vitto.curation import (
    admission,
    chores,
    conflicts,
    corrections,
    papers,
    people,
    review,
    servings,
    statements,
    switch,
    training,
    trials,
)
from vitto.curation.draft import Draft
from vitto.schemas import commands, facts
from vitto.schemas.keys import Keyring
from vitto.schemas.replay import STAGED


def carry_out(draft: Draft, command: commands.Command, keys: Keyring) -> None:
    match command:
        case commands.Teach():
            people.teach(draft, command)
        case commands.Review():
            review.decide(draft, command)
        case commands.Undo():
            review.undo(draft, command)
        case commands.Served():
            servings.record(draft, command)
        case commands.Corrected():
            corrections.complete(draft, command)
        case commands.Weighed():
            draft.record(facts.PoolWeighed(command.serial, command.whole))
        case commands.Configure():
            people.configure(draft, command, keys.digest("agent", command.agent_id))
        case commands.Contest():
            conflicts.contest(draft, command)
        case commands.Reconcile():
            conflicts.reconcile(draft, command)
        case commands.Examined():
            admission.admit(draft, command)
        case commands.Judged():
            trials.conclude(draft, command)
        case commands.Misjudged():
            trials.postpone(draft, command)
        case commands.Screened():
            statements.admit(draft, command)
        case commands.Generalise():
            statements.generalise(draft, command)
        case commands.IndexQuestions():
            statements.index_questions(draft, command)
        case commands.LendPlaces():
            training.lend_places(draft, command)
        case commands.Validate():
            training.validate(draft, command)
        case commands.MarkValidated():
            training.mark_validated(draft, command)
        case commands.CountSpans():
            draft.record(facts.SpansCounted(command.counts))
        case commands.MarkTrained():
            draft.record(facts.AgentTrained())
        case commands.AskFollowUp():
            chores.ask_follow_up(draft, command)
        case commands.ChoreTried():
            chores.conclude(draft, command)
        case commands.EndRound():
            chores.end_round(draft, command)
        case commands.RecordVerdict():
            trials.keep_verdict(draft, command)
        case commands.Stage():
            switch.stage(draft, STAGED, command.run, command.change)
        case commands.File():
            papers.file(draft, command)
        case commands.Unfile():
            draft.record(facts.DocumentRemoved(command.id))
        case commands.Announce():
            papers.announce(draft, command, keys.digest("agent", command.agent_id))
