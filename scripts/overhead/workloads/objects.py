"""Builds records, round-trips them through JSON, then groups and sorts them."""

import json
import sys
import zlib
from collections import defaultdict
from typing import Any

ORDERS_PER_BATCH = 10_000


class Order:
    def __init__(self, number: int, customer: str, lines: list[dict[str, Any]]) -> None:
        self.number = number
        self.customer = customer
        self.lines = lines

    def total(self) -> int:
        return sum(line["cents"] * line["quantity"] for line in self.lines)


def make_order(number: int) -> Order:
    lines = [
        {
            "item": f"item-{(number * 31 + i) % 997}",
            "cents": number * 37 % 10_000,
            "quantity": 1 + i,
        }
        for i in range(1 + number % 4)
    ]
    return Order(number, f"customer-{number * 7919 % 1500}", lines)


def process_batch(first: int) -> int:
    orders = [make_order(number) for number in range(first, first + ORDERS_PER_BATCH)]
    text = json.dumps([vars(order) for order in orders])
    totals = defaultdict(list)
    for fields in json.loads(text):
        order = Order(**fields)
        totals[order.customer].append(order.total())
    ranking = sorted((sum(amounts), customer) for customer, amounts in totals.items())
    return zlib.crc32(repr(ranking).encode())


def main() -> None:
    batches = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    checksum = 0
    for batch in range(batches):
        checksum ^= process_batch(batch * ORDERS_PER_BATCH)
    print("checksum", checksum)


if __name__ == "__main__":
    main()
