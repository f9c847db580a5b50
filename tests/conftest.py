"""Settings for every test."""

import gc


def pytest_collection_finish():
    """Spare the garbage collector the millions of objects that the oracles' imports made."""
    gc.freeze()
