"""Zip archives, whose members may be zstd, and may lie about their size."""

import io
import struct
import zipfile
import zlib

from stakes.data import limits
from stakes.errors import InputError, input_error

_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of a name and an extra field


def protected(name: str) -> InputError:
    return input_error("{name} is protected by a password. Save a copy without one.", name=name)


class ZipReader:
    """Reads members within one allowance of unpacked bytes. Of a repeated name, the last counts."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data, self._unpacked = name, data, 0
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self.members = {member.filename: member for member in archive.infolist()}
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError, struct.error):
            raise self.damaged() from None

    def damaged(self) -> InputError:
        return input_error("{name} is damaged or was not saved to the end.", name=self.name)

    def read(self, name: str) -> bytes:
        member = self.members[name]
        if member.flag_bits & 1:
            raise protected(self.name)
        self._unpacked += member.file_size
        limits.check_size(self._unpacked, self.name)
        try:
            lengths = _LOCAL_HEADER.unpack_from(self.data, member.header_offset)
            start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
            packed = self.data[start : start + member.compress_size]
            # One byte more than was declared shows a size that is false.
            content = self._unpack(member.compress_type, packed, member.file_size + 1)
        except (struct.error, zlib.error, OverflowError):
            raise self.damaged() from None
        if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
            raise self.damaged()
        return content

    def _unpack(self, method: int, packed: bytes, most: int) -> bytes:
        if method == zipfile.ZIP_STORED:
            return packed
        if method == zipfile.ZIP_DEFLATED:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
        if method != _ZSTD:
            raise input_error(
                "{name} is packed by a method that cannot be read. Unpack it.", name=self.name
            )
        import zstandard

        try:
            stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            return stream.read(most)
        except zstandard.ZstdError:
            raise self.damaged() from None
