"""Work shared with a second core gives what one core gives."""

import threading
import time

import numpy as np
import pytest

from baserate.scoring import parallel

LARGE = 100 * parallel.WORTH_SHARING


def test_results_keep_their_order_and_both_threads_work():
    met = threading.Barrier(2, timeout=30)

    def task(number):
        if number in (0, 5):
            met.wait()
        return number

    assert parallel.each(task, range(6), size=LARGE) == list(range(6))


def test_tasks_may_nest():
    def inner(number):
        time.sleep(0.01)
        return sum(parallel.each(lambda each: each * number, range(4), size=LARGE))

    assert parallel.each(inner, range(4), size=LARGE) == [0, 6, 12, 18]


def test_the_spare_thread_raises_as_the_caller_would():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        parallel.together(lambda: time.sleep(0.1), lambda: np.ones(1) / 0, size=LARGE)


@pytest.mark.parametrize("rows", [0, 1, 7, 8, 9, 1001])
def test_parts_cover_the_rows_once(rows):
    parts = parallel.in_parts(lambda part: range(rows)[part], rows, size=LARGE)
    assert [row for part in parts for row in part] == list(range(rows))
