"""Requests that cannot fit, tried in a process with little memory and time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import numpy as np, bayesdoc as bd
from bayesdoc.discriminants.gaussian import nearest_mean

def problem(*densities):
    return bd.BayesClassifier(dict(enumerate(densities)))

flags = problem(bd.Bernoulli([0.4] * 60), bd.Bernoulli([0.6] * 60))
counts = problem(*(bd.Multinomial([p, 1 - p], trials=10**9) for p in (0.2, 0.3)))
plane = problem(bd.Gaussian([0, 0], 1), bd.Gaussian([1, 1], 2))
wide = problem(*(bd.Gaussian(np.full(30_000, k / 100), 1 + k / 100) for k in range(2)))
shared = problem(*(bd.Gaussian(np.full(30_000, k / 100), 1) for k in range(3)))
for call in sys.argv[1:]:
    try:
        print(eval(call))
    except ValueError as error:
        print(error)
"""
# Each call, and what its message names instead, or its answer where it can be made to fit.
CALLS = {
    "bd.bayes_error(flags, method='enumeration')": "monte carlo",
    "bd.bayes_error(counts, method='enumeration')": "monte carlo",
    "bd.bayes_error(flags, samples=10**12)": "exact method",
    "bd.confusion(flags, samples=1e12)": "exact method",
    "bd.roc_curve(flags, samples=10**9)": "exact method",
    "bd.error_reject_curve(plane, np.full(10**6, 0.1))": "interpolate",
    "flags.sample(10**12)": "batches",
    "bd.plot.numbers.grid(plane, size=10**6)": "smaller size",
    "bd.plot.numbers.curves(flags, (0, 1e12), features=0)": "narrower limits",
    "bd.plot.numbers.ellipses(plane)[0].outline(points=10**12)": "a few hundred",
    "bd.decide(np.full(10**5, 1e-5)).risks.shape": "(100000,)",
    "bd.Loss.zero_one(range(10**5)).table(rows='action')": "need no table",
    "bd.qdf(wide)": "discriminants(X)",
    "wide.boundary(0, 1)": "discriminants(X)",
    "bd.ldf(wide)": "one covariance",
    "round(shared.boundary(0, 1)(np.zeros(30_000)), 6)": "1.5",
    "nearest_mean(shared)[1].linear[0]": "0.01",
    "round(bd.bayes_error(shared).value, 4)": "0.2577",  # 4/3 Φ(-√3 / 2)
    "bd.expected_risk(wide, wide.replace(densities=dict(list(shared.densities.items())[:2]), "
    "priors=None)).method": "contour",
}


def test_each_is_answered_or_refused_with_a_cure():
    run = subprocess.run(
        [sys.executable, "-W", "error", "-c", SCRIPT, *CALLS],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    for line, (call, expected) in zip(run.stdout.splitlines(), CALLS.items(), strict=True):
        assert expected in line, call
