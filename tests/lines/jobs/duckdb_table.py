import duckdb

database = duckdb.connect()
print(database.sql("select avg(a) from 'orders.parquet'").fetchall())
database.execute("create table orders as select * from 'orders.parquet'")  # peak
print(database.sql("select count(*) from orders").fetchall())
