"""Writes the files that the other jobs read."""

import json

import numpy as np
import pandas as pd
import zarr

random = np.random.default_rng(1)
count = 12_000_000
orders = pd.DataFrame({name: random.random(count) for name in "abcdefgh"})
orders["customer"] = random.integers(0, count // 4, count)
orders.to_parquet("orders.parquet", compression=None)
with open("notes.csv", "w") as file:
    file.write("id,note\n")
    file.writelines(f"{i},note {i:0200}\n" for i in range(4_000_000))
with open("events.json", "w") as file:
    json.dump([{"id": i, "tags": [f"t{i}", "x"], "at": i / 3} for i in range(1_500_000)], file)
images = zarr.create_array(
    "images.zarr", shape=(256, 2048, 2048), chunks=(1, 2048, 2048), dtype="u1"
)
images[:] = 7
