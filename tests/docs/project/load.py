import numpy

import peakmark

with peakmark.phase("read"):
    images = numpy.load("images.npy")
