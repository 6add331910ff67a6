"""Arrow, Polars and DuckDB, against what each says that it holds."""

import os
import platform
import sys

import pytest

MIB = 1 << 20
# Each prints the library's own figure.
ARROW = """
import pyarrow as pa, pyarrow.compute as pc
prices = pa.repeat(pa.scalar(0.5), 8 << 20)
taxes = pc.add(prices[: 4 << 20], prices[4 << 20 :])
print(pa.total_allocated_bytes())
"""
POLARS = """
import polars as pl
rows = pl.int_range(8 << 20, eager=True)
doubled = pl.LazyFrame({"row": rows[: 4 << 20]}).select(pl.col("row") * 2).collect()
print(rows.estimated_size() + doubled.estimated_size())
"""
DUCKDB = """
import duckdb
database = duckdb.connect()
database.execute("create table t as select hash(i) from range(12000000) r(i)")
print(database.execute("select sum(memory_usage_bytes) from duckdb_memory()").fetchone()[0])
"""
# One large request, so that it is that one which a limit refuses.
DUCKDB_TEXT = """
import duckdb
duckdb.sql("select repeat('x', 100000000 + i) from range(1) r(i)").fetchall()
"""
needs_patching = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="Code is patched only on x86-64."
)


def python(script):
    """What is live at its end stays so, and counts as leaked."""
    return sys.executable, "-c", script + "import os, sys; sys.stdout.flush(); os._exit(0)"


def live_bytes_from(case, module):
    """Of the blocks that the library asked for itself."""
    return sum(
        site["leaked_bytes"]
        for site in case["peak_sites"]
        if site["memory"] == "heap" and module in site["frames"][0]["module"]
    )


@pytest.mark.parametrize(
    ("script", "module", "pool", "within"),
    [
        pytest.param(ARROW, "libarrow", "mimalloc", 0.01, id="arrow"),
        pytest.param(
            ARROW, "libarrow", "jemalloc", 0.01, id="arrow-jemalloc", marks=needs_patching
        ),
        # It also keeps 8 MiB of zeros, which its figure leaves out.
        pytest.param(POLARS, "polars", "", 0.15, id="polars", marks=needs_patching),
        pytest.param(DUCKDB, "duckdb", "", 0.05, id="duckdb", marks=needs_patching),
    ],
)
def test_the_heap_has_what_the_library_says_it_holds(measure, script, module, pool, within):
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": pool, "OPENBLAS_NUM_THREADS": "1"}
    case = measure(*python(script), env=environment)

    own_figure = int(case["ran"].stdout)
    assert own_figure > 64 * MIB
    assert live_bytes_from(case, module) == pytest.approx(own_figure, rel=within)
    assert case["metrics"]["peak_heap_bytes"] >= own_figure
    assert case["metrics"]["peak_mapped_bytes"] < 128 * MIB


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        pytest.param(ARROW, "ArrowMemoryError", id="arrow"),
        pytest.param(POLARS, "memory allocation of", id="polars", marks=needs_patching),
        pytest.param(DUCKDB_TEXT, "OutOfMemoryException", id="duckdb", marks=needs_patching),
    ],
)
def test_a_heap_limit_fails_in_the_librarys_own_way(measure, script, complaint):
    case = measure(*python(script), flags=["--limit-heap", "60MiB"], how="run")

    assert case["status"] == "over_budget"
    assert complaint in case["output_tail"]
