"""An everyday data job: make a table, write it, read it back, join, group and sort."""

import io
import sys

import numpy as np
import pandas as pd

count = int(sys.argv[1])
random = np.random.default_rng(1)
orders = pd.DataFrame(
    {"customer": random.integers(0, 20_000, count), "price": random.random(count)}
)
orders["code"] = [f"item-{number % 5000}" for number in range(count)]
orders = pd.read_csv(io.StringIO(orders.to_csv(index=False)))
regions = [f"r{number % 400}" for number in range(20_000)]
customers = pd.DataFrame({"customer": range(20_000), "region": regions})
joined = orders.merge(customers).sort_values(["region", "code"])
best = joined.groupby("region")["price"].apply(lambda prices: prices.nlargest(5).sum())
print("checksum", round(best.sum(), 6))
