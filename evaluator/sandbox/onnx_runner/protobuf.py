"""Just enough of protobuf's wire format to write a few ONNX fields without the onnx package."""


def field(number: int, *content: bytes | int) -> bytes:
    """A field with one whole number, or with text or a nested message made of the given parts."""
    if isinstance(content[0], int):
        return _varint(number << 3) + _varint(content[0])
    payload = b"".join(part for part in content if isinstance(part, bytes))
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
