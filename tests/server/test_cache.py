import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from server.cache import RevisionCache


def test_a_rush_of_revisions_takes_one_more_build_and_holds_up_no_other_key():
    cache, built, go_on = RevisionCache(), [], threading.Event()

    def get(revision):
        def build():
            built.append(revision)
            assert go_on.wait(30)
            return revision

        return cache.get("board", revision, build)

    with ThreadPoolExecutor(8) as pool:
        answers = []
        for revision in range(1, 9):
            answers.append(pool.submit(get, revision))
            while not (built and revision in cache._slots["board"].wanted):
                time.sleep(0.001)
        assert cache.get("report", 1, lambda: "at once") == "at once"
        go_on.set()

    assert built == [1, 8]
    assert [answer.result() for answer in answers] == [1] + [8] * 7


def test_a_build_that_fails_is_tried_again():
    cache = RevisionCache()
    with pytest.raises(ZeroDivisionError):
        cache.get("board", 2, lambda: 1 / 0)
    assert cache.get("board", 1, lambda: "built") == "built"
