import pandas as pd

print(pd.read_csv("notes.csv", nrows=100_000).dtypes)
notes = pd.read_csv("notes.csv")  # peak
print(len(notes))
