"""An S3 object that is built from parts, and that nobody sees until it is completed."""

import io
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from .base import in_threads

Request = Callable[..., Any]  # takes an operation's name and its fields, but for the bucket and the key

# S3's limits on the parts of one object. The last may be smaller.
SMALLEST_PART, _LARGEST_PART, MOST_PARTS = 5 << 20, 5 << 30, 10_000
_SENT_PART, _COPIED_PART = 50 << 20, 128 << 20


def ranges_to_copy(sizes: Sequence[int]) -> list[tuple[int, int, int]]:
    """Cut fewer than MOST_PARTS pieces into parts. A part is (the index of its piece, start, end)."""
    largest = min(max(_COPIED_PART, -(-sum(sizes) // (MOST_PARTS - len(sizes)))), _LARGEST_PART)
    ranges = []
    for index, size in enumerate(sizes):
        if count := -(-size // largest):
            ranges += [(index, *ends) for ends in pairwise(size * part // count for part in range(count + 1))]
    return ranges


def part_size(parts_sent: int) -> int:
    """The size of a stream is not known, so its parts grow, to keep their number under S3's limit."""
    return min(_SENT_PART << (parts_sent // 1000), _LARGEST_PART)


class Upload(io.RawIOBase):
    def __init__(self, request: Request, metadata: Mapping[str, str]) -> None:
        self._request, self._metadata = request, dict(metadata)
        self._id: str | None = None
        self._tags: list[str] = []  # of the parts
        self._unsent, self._size = bytearray(), 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        self._unsent += data
        self._size += (count := memoryview(data).nbytes)
        while len(self._unsent) >= part_size(len(self._tags)):
            self._send_part()
        return count

    def _begin(self) -> None:
        self._id = self._id or self._request("create_multipart_upload", Metadata=self._metadata)["UploadId"]

    def _send_part(self) -> None:
        self._begin()
        size = part_size(len(self._tags))
        part, self._unsent = self._unsent, self._unsent[size:]
        del part[size:]
        answer = self._request("upload_part", UploadId=self._id, PartNumber=len(self._tags) + 1, Body=part)
        self._tags.append(answer["ETag"])

    def send_rest(self) -> None:
        """Nothing may be written after this."""
        if self._unsent:
            self._send_part()

    def copy(self, pieces: Sequence[tuple[Mapping[str, str], int]]) -> None:
        """Fill it, on the server, with other objects. Each is given by its bucket and key, and its size."""

        def copy_part(numbered: tuple[int, tuple[int, int, int]]) -> str:
            number, (index, start, end) = numbered
            source, size = pieces[index]
            # S3 refuses a range of a small object, even the whole of it.
            span = {"CopySourceRange": f"bytes={start}-{end - 1}"} if end - start < size else {}
            answer = self._request("upload_part_copy", UploadId=self._id, PartNumber=number, CopySource=source, **span)
            return str(answer["CopyPartResult"]["ETag"])

        if ranges := ranges_to_copy([size for _, size in pieces]):
            self._begin()
            self._tags = in_threads(copy_part, enumerate(ranges, 1))

    def complete(self, **condition: str) -> None:
        if self._id is None:
            self._request("put_object", Body=self._unsent, Metadata=self._metadata, **condition)
            return
        self.send_rest()
        parts = [{"PartNumber": number, "ETag": tag} for number, tag in enumerate(self._tags, 1)]
        self._request("complete_multipart_upload", UploadId=self._id, MultipartUpload={"Parts": parts}, **condition)
        self._id = None

    def abandon(self) -> None:
        """Remove the parts of an upload that was not completed. S3 would keep them, and charge for them."""
        if self._id:
            with suppress(OSError):
                self._request("abort_multipart_upload", UploadId=self._id)
