"""The built-in scenarios, to be called with peakmark and without."""

import pytest
from scenario_program import ScenarioProgram


def built_in(name):
    @pytest.fixture
    def program(build_dir, tmp_path):
        return ScenarioProgram(build_dir / "libexec/peakmark/scenarios" / name, tmp_path)

    return program


constants = built_in("constants")
copy = built_in("copy")
dataset = built_in("dataset")
npy = built_in("npy")


@pytest.fixture
def measure(peakmark, show_cases):
    """The cases of a run of one pass. A parameter that is None keeps its default."""

    def run(*target, env=None, **params):
        flags = [f"-p{name}={value}" for name, value in params.items() if value is not None]
        done = peakmark("run", "--repeats=1", "--single-pass", "-or.json", *flags, *target, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return show_cases("r.json")

    return run


@pytest.fixture
def sweep(measure):
    """The same, keyed by the values of the parameters that vary, in the order given."""

    def run(scenario, env=None, **params):
        varied = [name for name, value in params.items() if "," in str(value)]
        cases = measure(scenario, env=env, **params)
        return {" ".join(case["params"][name] for name in varied): case for case in cases}

    return run
