"""Four forked workers share their parent's table, and each makes one of its own."""

import multiprocessing
import time

TABLE = b"x" * (40 << 20)
ALL_THERE = multiprocessing.Barrier(4)


def work(index):
    rows = [str(number) * 8 for number in range(100_000)]
    ALL_THERE.wait(120)
    time.sleep(1)
    return len(rows) + TABLE[index]


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(4) as pool:
        # A pool waits for ever for a worker that was killed.
        pool.map_async(work, range(4), chunksize=1).get(20)
