import time

# A string of 200 letters takes 256 bytes, or 272, and a place in a list 8.
names = [f"{i:200}" for i in range(160_000)]  # holds 41 MiB
notes = [f"{i:200}" for i in range(80_000)]  # holds 20 MiB
time.sleep(0.3)
