import signal

import pytest

from skyspeck.core.interruption import interruption
from skyspeck.core.overlap import ahead, behind


def test_ahead_gives_the_items_and_then_their_error():
    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(ahead(6 // number for number in (1, 2, 7, 0, 3)))
    assert seen == [6, 3, 0]


def test_ahead_stays_near_and_closes_its_source():
    made = []
    source = (made.append(number) or number for number in range(100))
    early = ahead(source, depth=2)
    next(early)
    early.close()
    assert len(made) <= 3 and next(source, None) is None


def test_behind_finishes_in_order_and_reports_a_last_failure():
    done = []
    with pytest.raises(ZeroDivisionError), behind(lambda number: done.append(6 // number)) as call:
        for number in (1, 2, 3, 6, 0):
            call(number)
    assert done == [6, 3, 2, 1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_double_press_only_asks_to_stop(number):
    usual = signal.getsignal(number)
    with interruption() as stop:
        assert not stop.is_set()
        signal.raise_signal(number)
        signal.raise_signal(number)
    assert stop.is_set() and signal.getsignal(number) == usual
