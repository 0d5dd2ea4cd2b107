"""Archives and PNG files without their checksums and compression, which would stop each edit."""

import re
import struct
import zlib

from evaluator.tracks.segmentation.png import SIGNATURE

_NEXT_FILE, _NEXT_CHUNK = b"\n@@", b"@#"


def bundle(files):
    """Names and contents, one after the other."""
    encoded = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return b"".join(_NEXT_FILE + name.encode() + b"\n" + _opened_png(data) for name, data in encoded.items())


def packed(data, pack):
    """A bundle as an archive, and anything else as it is."""
    if not data.startswith(_NEXT_FILE):
        return data
    parts = (part.partition(b"\n") for part in data.split(_NEXT_FILE)[1:])
    names = ((name[:200].replace(b"\0", b"").decode("latin-1") or "x", rest) for name, _, rest in parts)
    return pack({name: _sealed_png(content) for name, content in names})


def sealed_tar(data):
    """Gives each tar header its right checksum, also those of a tar within."""
    sealed = bytearray(data)
    for magic in re.finditer(b"ustar", data):
        if (start := magic.start() - 257) >= 0 and start + 512 <= len(data):
            sealed[start + 148 : start + 156] = b" " * 8
            sealed[start + 148 : start + 155] = b"%06o\0" % sum(sealed[start : start + 512])
    return bytes(sealed)


def _opened_png(data):
    if not data.startswith(SIGNATURE):
        return data
    opened, start = b"", len(SIGNATURE)
    while start < len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        body = data[start + 8 : start + 8 + length]
        opened += _NEXT_CHUNK + kind + (zlib.decompress(body) if kind == b"IDAT" else body)
        start += length + 12
    return opened


def _sealed_png(data):
    if not data.startswith(_NEXT_CHUNK):
        return data
    sealed = SIGNATURE
    for chunk in data.split(_NEXT_CHUNK)[1:]:
        kind, body = chunk[:4], zlib.compress(chunk[4:]) if chunk.startswith(b"IDAT") else chunk[4:]
        sealed += len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
    return sealed
