import pyarrow.parquet as pq

print(pq.read_table("orders.parquet", columns=["a"]).num_rows)
orders = pq.read_table("orders.parquet")  # peak
by_customer = orders.sort_by("customer")  # peak
print(by_customer.num_rows)
