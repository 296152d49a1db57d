import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ge.ops.tuned.runtime.threads import parallel_for, parallel_map


def meet(count):
    """Which threads ran `count` tasks that can only end together."""
    barrier = threading.Barrier(count, timeout=30)
    return set(parallel_map(lambda index: (barrier.wait(), threading.get_ident())[1], count, count))


def test_tasks_run_at_once_and_the_caller_takes_part():
    threads = meet(3)
    assert len(threads) == 3
    assert threading.get_ident() in threads


@pytest.mark.parametrize("threads", [1, 2])
def test_no_more_threads_work_than_were_asked_for(threads):
    meet(4)
    assert (
        len(set(parallel_map(lambda index: time.sleep(0.001) or threading.get_ident(), 20, threads)))
        <= threads
    )


def test_ranges_cover_the_work_in_order_and_little_work_is_not_split():
    assert parallel_for(range, 10, 3) == [range(3), range(3, 6), range(6, 10)]
    assert parallel_for(range, 10, 3, cost=1) == [range(10)]


def test_the_first_failure_reaches_the_caller_and_the_thread_pool_still_works():
    def fail(index):
        if index > 4:
            raise ValueError(index)

    with pytest.raises(ValueError, match=r"^5$"):
        parallel_map(fail, 50, 3)
    assert len(meet(3)) == 3


def test_concurrent_and_nested_calls_each_get_their_own_results():
    def call(number):
        return parallel_map(lambda i: sum(parallel_map(lambda j: number * i + j, 3, 2)), 4, 3)

    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(call, range(300))) == [[3 * n * i + 3 for i in range(4)] for n in range(300)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_workers_of_its_own():
    meet(2)
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(60)
            status = int(len(meet(2)) != 2)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
