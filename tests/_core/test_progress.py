"""Long loops count their steps for a person, and for nobody else."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bayesdoc as bd
from bayesdoc._core import progress
from bayesdoc._core.progress import track


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def written(monkeypatch):
    """Run a job as if every loop were slow, and return the lines that it wrote."""
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "INTERVAL", 0)

    def run(job, stream=Terminal, patience=0):
        monkeypatch.setattr(progress, "PATIENCE", patience)
        monkeypatch.setattr(sys, "stderr", stream())
        job()
        return sys.stderr.getvalue().split("\r")[1:]

    return run


def nested():
    return [(i, j) for i in track(range(2)) for j in track(range(3))]


def test_only_the_outermost_loop_is_counted_and_its_line_is_wiped(written):
    assert written(nested) == ["bayesdoc: step 1 of 2", "bayesdoc: step 2 of 2", " " * 21, ""]


def test_a_log_file_and_a_quick_call_get_nothing(written):
    assert written(nested, stream=io.StringIO) == []
    assert written(nested, patience=60) == []


def test_a_loop_that_fails_does_not_silence_the_next(written):
    with pytest.raises(ZeroDivisionError):
        written(lambda: [1 / step for step in track([1, 0, 2])])
    assert written(nested)[0] == "bayesdoc: step 1 of 2"


def test_a_fit_is_counted_unless_the_caller_watches_it(written):
    X, y = bd.datasets.iris()
    assert written(lambda: bd.RDA().fit(X, y))[0].startswith("bayesdoc: step 1 of")
    assert written(lambda: bd.RDA().fit(X, y, progress=iter)) == []


def test_a_loop_that_a_traceback_keeps_open_does_not_silence_the_next(written):
    def interrupted():
        steps = iter(track(range(3), iter))
        next(steps)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as kept:
        interrupted()
    assert written(nested)[0] == "bayesdoc: step 1 of 2"
    assert kept.traceback


def test_loops_that_end_out_of_order_do_not_silence_the_next(written):
    first, second = (iter(track(range(3), iter)) for _ in range(2))
    assert [next(first), next(second), *first, *second] == [0, 0, 1, 2, 1, 2]
    assert written(nested)[0] == "bayesdoc: step 1 of 2"


def test_a_worker_thread_writes_nothing(written):
    with ThreadPoolExecutor(1) as pool:
        assert written(lambda: pool.submit(nested).result()) == []


def test_a_stream_that_can_only_write_is_taken_for_a_log(written):
    class Log:
        def getvalue(self):
            return ""

    assert written(nested, stream=Log) == []


@pytest.mark.parametrize(
    ("model", "copies"),
    [(bd.LDA(), 3000), (bd.LogisticRegression(), 300), (bd.DensityClassifier(), 50)],
    ids=["LDA", "logistic", "kernels"],
)
def test_a_long_table_is_counted_as_it_is_decided_and_one_row_is_not(written, model, copies):
    X, y = bd.datasets.iris()
    model.fit(X, y)
    assert written(lambda: model.decide(np.tile(X, (copies, 1))))[0].startswith("bayesdoc: step 1")
    assert written(lambda: model.predict(np.asarray(X)[:1])) == []
