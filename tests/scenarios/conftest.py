"""The built-in scenarios, to be called without peakmark."""

import pytest
from scenario_program import ScenarioProgram


def built_in(name):
    @pytest.fixture
    def program(build_dir, tmp_path):
        return ScenarioProgram(build_dir / "libexec/peakmark/scenarios" / name, tmp_path)

    return program


constants = built_in("constants")
copy = built_in("copy")
npy = built_in("npy")
