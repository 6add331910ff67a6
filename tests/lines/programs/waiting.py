import ctypes
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def monitor():
    while True:
        bytearray(1000)
        time.sleep(0.005)


library = ctypes.CDLL(sys.argv[1])
take_on_worker = library.take_on_worker
library.start()
with ThreadPoolExecutor() as pool:
    kept = pool.submit(b"x".__mul__, 10 << 20).result()  # holds 10 MiB
threading.Thread(target=monitor, daemon=True).start()
take_on_worker(20 << 20)  # holds 20 MiB
take_on_worker(30 << 20)  # holds 30 MiB
library.take(40 << 20)  # holds 40 MiB
time.sleep(0.3)
