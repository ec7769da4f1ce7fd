"""The images inside COLLADA, FBX and 3MF files. Assimp's binding gives only their names."""

from __future__ import annotations

import base64
import io
import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from ecsgl.core.errors import BadValueError

_LARGEST = 2**29  # Bytes that one image may unpack to.
# In an FBX file's Video, the name comes before the content. In binary, each is a record's name, a
# type and a length; in text, the content is pieces of base64.
_FBX_RECORD = re.compile(rb"(?:\x10RelativeFilenameS|\x07Content(R))(.{4})", re.DOTALL)
_FBX_TEXT = re.compile(rb'RelativeFilename: *"([^"]*)"\s*Content:((?:[\s,]*"[^"]*")+)')
_COLLADA = re.compile(rb"<hex\b[^>]*>([^<]*)<")


class EmbeddedImages:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def get(self, name: str) -> bytes | None:
        """An image's file, by the name that Assimp has for it."""
        if not self._data.startswith(b"PK"):
            return self._inline.get(name)
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            wanted = unquote(name).lstrip("*/").casefold()
            for member in archive.infolist():
                if unquote(member.filename).casefold() == wanted:
                    if member.file_size > _LARGEST:
                        raise BadValueError(f"It unpacks to {member.file_size:,} bytes.")
                    return archive.read(member)
        return None

    @cached_property
    def _inline(self) -> dict[str, bytes]:
        if len(found := _COLLADA.findall(self._data)) == 1:  # They have no names to go by.
            return {"": bytes.fromhex(found[0].decode())}
        pairs = _records(self._data) if self._data.startswith(b"Kaydara") else _texts(self._data)
        return {name.decode(errors="replace"): image for name, image in pairs if image}


def _records(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    name, end = b"", 0
    while found := _FBX_RECORD.search(data, end):
        end = found.end() + int.from_bytes(found[2], "little")
        if found[1]:
            yield name, data[found.end() : end]
        else:
            name = data[found.end() : end]


def _texts(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    for name, pieces in _FBX_TEXT.findall(data):
        yield name, b"".join(map(base64.b64decode, pieces.split(b'"')[1::2]))
