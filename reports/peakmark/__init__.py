"""The Python side of peakmark: phases and blocks for scripts, results for analysis, and drawing.

Programs import this while they are measured, so all but `phase` is loaded on first use.
"""

from peakmark.phases import phase

TYPE_CHECKING = False  # Spares them the import of `typing`.
if TYPE_CHECKING:
    from peakmark.binary import PeakmarkError, parse_size
    from peakmark.loading import load
    from peakmark.measuring import measure
    from peakmark.result_types import Case, Results, Site
else:
    _MODULES = {
        "Case": "result_types",
        "PeakmarkError": "binary",
        "Results": "result_types",
        "Site": "result_types",
        "load": "loading",
        "measure": "measuring",
        "parse_size": "binary",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'peakmark' has no attribute {name!r}")
        return getattr(__import__(f"peakmark.{_MODULES[name]}", fromlist=[name]), name)

    def __dir__():
        return sorted({*globals(), *_MODULES})


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext peakmark` calls."""
    from peakmark.notebook import add_magic

    add_magic(shell)


__all__ = ["Case", "PeakmarkError", "Results", "Site", "load", "measure", "parse_size", "phase"]
