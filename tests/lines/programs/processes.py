import multiprocessing
import sys
import time


def work(barrier):
    part = b"x" * (30 << 20)  # holds 90 MiB
    barrier.wait()
    time.sleep(1)
    barrier.wait()
    return part


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    barrier = context.Barrier(3)
    workers = [context.Process(target=work, args=[barrier]) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
