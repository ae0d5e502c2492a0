"""A reduce-side join of two CSV files: each order, with the name and the city of its shop."""

from collections.abc import Iterator

import mapfold as mf

Row = dict[str, str]
SHOP, ORDER = 0, 1


def tag(offset: int, row: Row) -> mf.Pairs[tuple[str, int], Row]:
    yield (row["shop"], ORDER if "order" in row else SHOP), row


def shop_id(key: tuple[str, int]) -> str:
    return key[0]


def attach(shop_id: str, rows: Iterator[Row]) -> mf.Pairs[str, tuple[str, ...]]:
    """The tag sorts a shop's row before its orders, so they can stream past, however many there are."""
    shop = {"name": "", "city": ""}  # an order whose shop is unknown is kept
    for row in rows:
        if "order" in row:
            yield row["order"], (shop["name"], shop["city"], row["item"], row["amount"])
        else:
            shop = row


job = mf.Job(tag, attach, group_by=shop_id, input=mf.Csv())

if __name__ == "__main__":
    mf.main(job)
