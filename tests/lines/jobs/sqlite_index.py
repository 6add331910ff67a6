import sqlite3

database = sqlite3.connect(":memory:")
database.execute("create table notes (note text)")
database.executemany("insert into notes values (?)", ([f"{i:0200}"] for i in range(10**6)))  # peak
database.execute("create index by_note on notes (note)")  # peak
print(database.execute("select count(*) from notes").fetchone())
