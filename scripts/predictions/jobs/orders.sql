-- Loads @orders orders, indexes them, and lists the best customers.
create table orders(id integer primary key, customer integer, day text, note text, total real);
insert into orders
with recursive ids(id) as (select 1 union all select id + 1 from ids where id < @orders)
select id, id * 7919 % (@orders / 8), date('2020-01-01', '+' || (id % 1500) || ' days'),
       hex(randomblob(16)), id * 31 % 10000 / 100.0
from ids;
create index by_customer on orders(customer);
create index by_day on orders(day, total);
select customer, count(*), sum(total) from orders group by customer order by 3 desc limit 10;
