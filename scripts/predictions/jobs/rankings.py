"""rankings.py N: each region's three largest of N sales."""

import sys

import duckdb

sales = int(sys.argv[1])
database = duckdb.connect()
database.execute(
    "create table customers as select i as id, 'region ' || i % 40 as region from range(?) t(i)",
    [sales // 10],
)
database.execute(
    "create table sales as select i as id, (hash(i) % ?)::bigint as customer, "
    "random() * 500 as amount, md5(i::text) as receipt from range(?) t(i)",
    [sales // 10, sales],
)
best = database.execute(
    "select region, receipt, amount, rank() over (partition by region order by amount desc) as r "
    "from sales join customers on customer = customers.id qualify r <= 3"
)
print(best.fetchall()[:3])
