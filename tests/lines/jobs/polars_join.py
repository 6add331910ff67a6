import polars as pl

print(pl.scan_parquet("orders.parquet").select(pl.col("a").mean()).collect())
orders = pl.read_parquet("orders.parquet")  # peak
customers = pl.DataFrame({"customer": pl.int_range(3_000_000, eager=True)})  # peak
joined = orders.join(customers, on="customer")  # peak
print(joined.height)
