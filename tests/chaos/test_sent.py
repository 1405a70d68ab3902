from tests.chaos.checker.sent import TASKS, Record, Sent


def test_a_transaction_counts_as_the_broker_ended_it_and_a_record_that_it_lost_still_counts():
    kept, undone, lost, aborted, slipped = records = [Record(TASKS, 0, offset, None) for offset in range(5)]
    sent = Sent(committed=[kept, undone, lost], aborted=[aborted, slipped])

    sent.take_the_brokers_word({r.position for r in records} - {lost.position}, {kept.position, slipped.position})

    assert (sent.committed, sent.aborted, sent.overruled) == ([kept, lost, slipped], [undone, aborted], 2)
