"""The Python side of peakmark: phases for scripts, drivers of libraries, and drawing.

Programs import this while they are measured, so it must stay free of the other modules.
"""

from peakmark.phases import phase

__all__ = ["phase"]
