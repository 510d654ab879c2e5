"""A batch of records, kept as columns so that the usual one needs little Python per record."""

from collections.abc import Iterable
from dataclasses import dataclass, field

Partition = tuple[str, int]
Offsets = dict[Partition, int]
Headers = list[tuple[str, bytes | None]]

NO_TIMESTAMP = -1


def source(partition: Partition) -> str:
    return f"{partition[0]}/{partition[1]}"


@dataclass
class Records:
    partitions: list[Partition] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    timestamps: list[int] = field(default_factory=list)
    keys: list[bytes | None] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    headers: list[Headers] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.offsets)

    def extend(self, more: "Records") -> None:
        for name, column in vars(self).items():
            column.extend(getattr(more, name))

    def only(self, places: Iterable[int]) -> "Records":
        places = list(places)
        return Records(*([column[at] for at in places] for column in vars(self).values()))

    def origin(self, at: int) -> str:
        return f"{source(self.partitions[at])}:{self.offsets[at]}"

    def offsets_after(self) -> Offsets:
        last = dict(zip(self.partitions, self.offsets, strict=True))
        return {partition: offset + 1 for partition, offset in last.items()}
