"""Plans against the peaks that peakmark records, over seeded shapes."""

import json

import pytest

SHAPES = 200


@pytest.mark.parametrize("precision", ["double", pytest.param("single", marks=pytest.mark.full)])
@pytest.mark.parametrize("op", ["contract", "qr", "svd", "contract_decompose"])
@pytest.mark.parametrize("backend", ["cpu", "opencl", "cuda"])
def test_every_shape_stays_within_its_plan(
    peakmark, build_dir, skip_backend, backend, op, precision
):
    program = build_dir / "tests/tensor/tensor_shapes"
    command = [program, backend, op, SHAPES, precision]
    # With a cold cache on a busy machine, compiling CLBlast's kernels takes minutes.
    done = peakmark("profile", "-o", "out.json", "--", *command, timeout=1800)
    if done.returncode == 77:
        skip_backend(backend, done.stderr.splitlines()[0])
    assert done.returncode == 0, done.stderr
    shapes = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(shapes) == SHAPES

    for shape in shapes:
        assert float(shape["residual"]) <= (1e-12 if precision == "double" else 1e-3), shape
        # Each ran with a budget equal to its plan, after a try with one byte less than its least.
        assert shape["is_refused"] and shape["is_untouched"], shape
        assert shape["has_planned_shapes"] or shape["has_cutoff"], shape
    if backend == "cpu":
        return

    # Not every site: the driver's compiler has a great many.
    (case,) = json.loads(peakmark("show", "out.json", "--json").stdout)["cases"]
    phases = {phase["name"]: phase["metrics"] for phase in case["phases"]}
    assert phases["plan"]["device_allocations"] == 0
    assert phases["refuse"]["device_allocations"] == 0
    for shape in shapes:
        measured = phases[shape["seed"]]["peak_device_bytes"]
        assert 0 < measured <= shape["planned"], shape
        # CUDA's plan also has its libraries' handles, which can only be read from free memory.
        if backend == "opencl" and not shape["has_cutoff"]:
            assert shape["planned"] == measured, shape
    if backend == "opencl" and op.startswith("contract"):
        assert sum(shape["has_temporary"] for shape in shapes) >= 20
