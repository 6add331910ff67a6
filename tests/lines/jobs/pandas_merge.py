import numpy as np
import pandas as pd

random = np.random.default_rng(1)
print(random.random(20_000_000).std())
orders = pd.DataFrame({"key": random.integers(0, 10**6, 10**7), "price": 0.5})  # peak
customers = pd.DataFrame({"key": np.arange(2 * 10**6) // 2, "score": 0.5})  # peak
joined = orders.merge(customers, on="key")  # peak
print(joined["price"].sum())
