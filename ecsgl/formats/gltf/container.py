"""A file's JSON, and the bytes that it refers to: embedded, in a GLB's chunk, or beside it."""

from __future__ import annotations

import binascii
import json
import struct
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.companions import find_companion, listed, warn
from ecsgl.formats.content import ALLOWANCE, EXPANSION, EXPANSION_LIMIT, content
from ecsgl.formats.gltf.compression import MESHOPT, decode_meshopt
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.extensions import READ, ignored

_BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")


class Container:
    def __init__(self, path: Path) -> None:
        self.path, data = path, content(path)
        self._room = ALLOWANCE + EXPANSION * len(data)
        text, self._chunk = _split(data) if data.startswith(b"glTF") else (data, None)
        self.root = _parse(text)
        if names := ignored(self.root.members):
            self.warn(f"it is drawn without {listed(names)}, which ecsgl does not read.")
        self._buffers: dict[Entry, memoryview] = {}
        self._unpacked: dict[Entry, memoryview] = {}
        self._files: dict[Path, bytes] = {}

    def warn(self, message: str) -> None:
        warn(self.path, message)

    def spend(self, size: int, entry: Entry) -> None:
        """Call it before making an array of that many bytes."""
        self._room -= size
        if self._room < 0:
            raise BadValueError(f"At {entry.where}, its arrays pass {EXPANSION_LIMIT}.")

    def view(self, entry: Entry) -> memoryview:
        """The bytes of a buffer view. A plain copy, where there is one, needs no decoder."""
        name = next((name for name in MESHOPT if name in entry.extensions), None)
        if name is None or self._has_plain(entry.follow("buffer", "buffers"), name):
            return self._stored(entry)
        if entry not in self._unpacked:
            packed = entry.extension(name)
            self._unpacked[entry] = decode_meshopt(packed, self._stored(packed), self.spend)
        return self._unpacked[entry]

    def _has_plain(self, buffer: Entry, extension: str) -> bool:
        if extension in self.root.members.get("extensionsRequired", ()):
            return False
        return "uri" in buffer or (buffer.index == 0 and extension not in buffer.extensions)

    def _stored(self, entry: Entry) -> memoryview:
        buffer = entry.follow("buffer", "buffers")
        if buffer not in self._buffers:
            self._buffers[buffer] = self._buffer(buffer)
        data, start = self._buffers[buffer], entry.get("byteOffset", checks.count, 0)
        if (stop := start + entry.get("byteLength", checks.count)) > len(data):
            raise BadValueError(
                f"{entry.where} ends at byte {stop:,}, but {buffer.where} has {len(data):,}."
            )
        return data[start:stop]

    def file_name(self, uri: str) -> str:
        """Some exporters do not escape a percent sign, so the URI may be the name as it is."""
        name = unquote(uri)
        raw = not find_companion(self.path, name) and find_companion(self.path, uri)
        return uri if raw else name

    def _buffer(self, entry: Entry) -> memoryview:
        size, uri = entry.get("byteLength", checks.count), entry.get("uri", checks.text, None)
        if uri is None:
            data, source = self._chunk if entry.index == 0 else None, "the binary chunk"
        elif is_embedded(uri):
            data, source = memoryview(embedded(entry, uri)), "its URI"
        else:
            name = self.file_name(uri)
            data, source = memoryview(self._file(name, size)), f"'{name}'"
        if data is None:
            raise BadValueError(f"{entry.where} has no URI, and no binary chunk is there for it.")
        if len(data) < size:
            raise BadValueError(
                f"It is cut short: {entry.where} declares {size:,} bytes, "
                f"and {source} has {len(data):,}."
            )
        return data

    def _file(self, name: str, size: int) -> bytes:
        if (path := find_companion(self.path, name)) is None:
            raise BadValueError(f"Its buffer '{name}' is missing. Put it beside the model.")
        outside = ".." in path.relative_to(self.path.parent).parts
        if outside and path.suffix.lower() not in _BUFFER_SUFFIXES:
            raise BadValueError(f"Its buffer '{name}' is outside its folder, and is no .bin file.")
        path = path.resolve()
        if (known := len(self._files.get(path, b""))) < (size := min(size, path.stat().st_size)):
            with path.open("rb") as file:  # Doubling, lest many buffers of one file each read it.
                self._files[path] = file.read(max(size, 2 * known))
            self._room += EXPANSION * (size - known)
        return self._files.get(path, b"")


def is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def embedded(entry: Entry, uri: str) -> bytes:
    head, _, body = uri.partition(",")
    data = unquote_to_bytes(body)
    try:
        return binascii.a2b_base64(data + b"==") if head.lower().endswith(";base64") else data
    except binascii.Error:
        raise BadValueError(f"The base64 data of {entry.where} is cut short or damaged.") from None


def _split(data: bytes) -> tuple[bytes, memoryview | None]:
    """A GLB's JSON and its binary chunk."""
    if len(data) < 20:
        raise BadValueError("It is cut short within its header.")
    version, size = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise BadValueError(f"It is a GLB of version {version}. Export it as glTF 2.0.")
    if size > len(data):
        raise BadValueError(f"It is cut short: it declares {size:,} bytes, and has {len(data):,}.")
    chunks, at = dict[bytes, memoryview](), 12
    while at + 8 <= size and len(chunks) < 2:  # Only extensions have further ones.
        length, kind = struct.unpack_from("<I4s", data, at)
        if not chunks and kind != b"JSON":
            break
        if (end := at + 8 + length) > size:
            raise BadValueError(f"It is inconsistent: a chunk ends at byte {end:,} of {size:,}.")
        chunks[kind], at = memoryview(data)[at + 8 : end], end
    if not chunks:
        raise BadValueError("Its first chunk is not JSON.")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse(text: bytes) -> Entry:
    try:
        root = Entry("", json.loads(text.decode("utf-8-sig", "replace"), strict=False))
    except ValueError as error:
        raise BadValueError(f"Its JSON is cut short or damaged: {error}.") from None
    except RecursionError:
        raise BadValueError("Its JSON is nested too deeply.") from None
    asset = root.child("asset")
    version = asset.get("version", lambda _, value: str(value))
    needed = asset.get("minVersion", checks.text, "2.0")
    if version.partition(".")[0] != "2" or needed != "2.0":
        raise BadValueError(f"It is glTF {version}. Export it as glTF 2.0.")
    required = root.get("extensionsRequired", checks.several(checks.text), ())
    if unknown := [name for name in required if name not in READ]:
        raise BadValueError(
            f"It requires {' and '.join(unknown)}, which ecsgl does not read. Export it without."
        )
    return root
