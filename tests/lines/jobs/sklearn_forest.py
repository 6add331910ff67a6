import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

random = np.random.default_rng(1)
features, target = random.random((200_000, 2)), random.random(200_000)
forest = ExtraTreesRegressor(60, n_jobs=2).fit(features, target)  # peak
print(forest.predict(features[:10]))
