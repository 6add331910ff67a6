import json

import pytest
from made_up_runs import save


@pytest.fixture
def compare(peakmark, tmp_path):
    """The JSON of a comparison of made-up cases. Keywords change the new run's facts."""

    def run(base, new, *flags, **facts):
        save(tmp_path / "base.json", base)
        save(tmp_path / "new.json", new, **facts)
        done = peakmark("compare", "base.json", "new.json", "--json", *flags)
        assert done.stderr == ""
        comparison = json.loads(done.stdout)
        assert comparison["exit_code"] == done.returncode
        return comparison

    return run
