"""Run the benchmarks, and set each target beside what was measured."""

import argparse
import os
import platform
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks import (
    auto,
    calibration,
    densities,
    error_rates,
    estimators,
    evaluation,
    few_rows,
    learning,
    logistic,
    naive,
    overheads,
    playground,
    playground_data,
    results,
    saving,
)

SUITES = {
    "costs": calibration.costs,
    "auto": auto.small,
    "auto-large": auto.large,
    "auto-scale": auto.scale,
    "auto-catboost": auto.catboost,
    "calibrator": calibration.calibrator,
    "calibrated-fits": calibration.calibrated_fits,
    "calibrated-tables": naive.calibrated_tables,
    "few-rows": few_rows.few_rows,
    "evaluate": evaluation.reports,
    "evaluate-classes": evaluation.many_classes,
    "coverage": evaluation.coverage,
    "shapes": estimators.shapes,
    "interfaces": estimators.interfaces,
    "methods": estimators.methods,
    "decide": overheads.decisions,
    "capacity": overheads.capacities,
    "missing": overheads.missing,
    "many-classes": overheads.many_classes,
    "many-missing": overheads.many_missing,
    "size": overheads.size,
    "import": overheads.importing,
    "counts": naive.counts,
    "categories": naive.categories,
    "text": naive.text,
    "discrete-corners": naive.corners,
    "discrete-held-out": naive.held_out,
    "held-out": learning.held_out,
    "search": learning.search,
    "fit-corners": learning.corners,
    "streaming": learning.streaming,
    "error-rates": error_rates.two_gaussians,
    "error-corners": error_rates.corners,
    "saving": saving.opening,
    "mixtures": densities.mixtures,
    "density-fits": densities.mixture_fits,
    "logistic": logistic.logistic_fits,
    "kernels": densities.kernels,
    "density-memory": densities.density_memory,
    "playground": playground.playground,
    "playground-data": playground_data.playground_data,
}


def describe_machine() -> str:
    """Say what the figures depend on."""
    pools = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
    blas: dict[str, object] = next(pools, {})
    packages = ("NumPy", "scikit-learn", "SciPy", "pandas", "Polars", "gx2")
    return (
        f"{os.cpu_count()} {platform.machine()} cores; {blas.get('internal_api')} with the "
        f"{blas.get('architecture')} kernel on {blas.get('num_threads')} threads; Python "
        f"{platform.python_version()}, {', '.join(f'{name} {version(name)}' for name in packages)}"
    )


def main() -> None:
    """Run the chosen suites, printing each cell as it is measured."""
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", choices=list(SUITES), default=list(SUITES))
    choice.add_argument("--save", action="store_true", help="keep a whole run for the book")
    parser.add_argument("--seed", type=int, default=0, help="draws the data, and some shapes")
    arguments = parser.parse_args()
    machine, cells = f"{describe_machine()}; seed {arguments.seed}", []
    print(machine)
    for name in arguments.only:
        print(f"\n{name}: {SUITES[name].__doc__}")
        for cell in SUITES[name](np.random.default_rng(arguments.seed)):
            value = results.figure(cell.value)
            print(f"{cell.group:>14} {value:>7}  {cell.name}{cell.details}", flush=True)
            cells.append(cell)
    print(f"\n{results.summary(cells)}")
    if arguments.save:
        results.save(machine, cells)


if __name__ == "__main__":
    main()
