import asyncio
import dataclasses
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

MIB = 1 << 20
kept = [b"x" * (11 * MIB)]  # holds 11 MiB


def chunks():
    yield b"x" * (12 * MIB)  # holds 12 MiB
    yield from more_chunks()


def more_chunks():
    yield b"x" * (13 * MIB)  # holds 13 MiB


async def fetch():
    await asyncio.sleep(0)
    kept.append(b"x" * (14 * MIB))  # holds 14 MiB


async def gather():
    await asyncio.gather(fetch())


def on_a_thread():
    kept.append(b"x" * (15 * MIB))  # holds 15 MiB


@dataclasses.dataclass
class Table:
    rows: int

    def __post_init__(self):
        self.größe = b"x" * self.rows  # holds 16 MiB


def descend(depth):
    if depth:
        return descend(depth - 1)
    return b"x" * (17 * MIB)  # holds 17 MiB


def backwards():
    for turn in range(200):
        if turn == 199:
            kept.append(b"x" * (18 * MIB))  # holds 18 MiB
        kept.append(
            (
                turn,
                None,
            )
        )


kept.extend(chunks())
asyncio.run(gather())
with ThreadPoolExecutor() as pool:
    pool.submit(on_a_thread).result()
thread = threading.Thread(target=backwards)
thread.start()
thread.join()
kept += [Table(16 * MIB), descend(500)]
text = " " * (4 * MIB)
kept.append(json.dumps(text))  # holds 4 MiB
kept.append(b"x" * (40 * MIB))  # holds 40 MiB
time.sleep(0.3)
