import numpy as np
from scipy.spatial.distance import pdist, squareform

points = np.random.default_rng(1).random((10_000, 3))
print(pdist(points[:5000]).max())
pairs = pdist(points)  # peak
square = squareform(pairs)  # peak
print(square.max())
