"""Just enough of Thrift's compact protocol for a Parquet file's footer and page headers."""

from typing import Any


class Thrift:
    """Reads integers, lists and structs, and skips the rest. `at` is the next byte's position."""

    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.at = 0

    def struct(self) -> dict[int, Any]:
        fields, number = {}, 0
        while head := self._byte():
            number = number + (head >> 4) if head >> 4 else self._integer()
            # A field's boolean is in its type, and takes no byte.
            fields[number] = None if head & 15 in (1, 2) else self._value(head & 15)
        return fields

    def _value(self, kind: int) -> Any:
        match kind:
            case 1 | 2 | 3:
                return self._byte()
            case 4 | 5 | 6:
                return self._integer()
            case 7 | 8:
                skipped = 8 if kind == 7 else self._varint()
                self.at += skipped
                if self.at > len(self.data):
                    raise ValueError("past the end")
                return None
            case 9 | 10:
                head = self._byte()
                size = self._varint() if head >> 4 == 15 else head >> 4
                return [self._value(head & 15) for _ in range(size)]
            case 12:
                return self.struct()
        raise ValueError("unknown type")

    def _byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def _varint(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 127) << shift
            if byte < 128:
                return number
        raise ValueError("too long")

    def _integer(self) -> int:
        zigzag = self._varint()
        return zigzag >> 1 ^ -(zigzag & 1)
