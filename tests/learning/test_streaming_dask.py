import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import bayesdoc as bd

X, y = bd.datasets.iris()
WEIGHTS = np.arange(150) % 3
TABLE = pd.DataFrame(X, columns=list("abcd")).assign(kind=y, weight=WEIGHTS)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def test_on_a_local_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options
        ) as cluster,
        Client(cluster) as client,
        dask.config.set(scheduler=client),
    ):
        model = bd.fit_dask(bd.QDA(), da.from_array(X, (7, 3)), da.from_array(y, 40))
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) >= 22
    assert_allclose(model.predict_proba(X), bd.QDA().fit(X, y).predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("form", ["names", "series", "arrays"])
def test_a_frame_is_read_once(form):
    reads = []

    def load(start):
        reads.append(start)
        return TABLE[start : start + 30]  # the last is empty

    frame = dd.from_map(load, range(0, 151, 30), meta=TABLE[:0])
    parts = {
        "names": (frame, "kind", "weight"),
        "series": (frame[list("abcd")], frame.kind, frame.weight),
    }
    if form == "arrays":
        cells = frame.assign(kind=frame.kind == "setosa").astype(float).to_dask_array()
        parts[form] = cells[:, :4], cells[:, 4], cells[:, 5]
    model = bd.fit_dask(bd.LDA(), *parts[form])
    expected = bd.LDA().fit(X, y == "setosa" if form == "arrays" else y, WEIGHTS)
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-12)
    assert sorted(reads) == [0, 30, 60, 90, 120, 150]


@pytest.mark.parametrize(
    ("rows", "label", "message"),
    [
        (150, "species", "y must be.*'kind'"),
        (50, "kind", r"y has the classes \['setosa'\]"),
        (150, da.from_array(y, 10), "X has 3 partitions and y has 15"),
    ],
)
def test_a_failure_is_named_and_changes_nothing(rows, label, message):
    model = bd.QDA().fit(X, y)
    with pytest.raises(ValueError, match=message):
        bd.fit_dask(model, dd.from_pandas(TABLE[:rows], npartitions=3), label)
    assert model.score(X, y) == 0.98


def test_a_model_that_cannot_merge_is_refused():
    with pytest.raises(ValueError, match=r"RDA cannot.*cross-validation"):
        bd.fit_dask(bd.RDA(), da.from_array(X), da.from_array(y))
