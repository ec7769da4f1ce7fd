"""The saved file: a zip of one JSON document and .npy arrays."""

from __future__ import annotations

import io
import json
import math
import zipfile
from collections.abc import Hashable
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ecsgl.core.errors import BadValueError, brief
from ecsgl.world.saving.snapshot import FORMAT, Snapshot

DOCUMENT = "world.json"
ALLOWANCE, EXPANSION = 512_000_000, 32  # A file may unpack to this, plus so many times its size.


def write(snapshot: Snapshot, file: IO[bytes]) -> Hashable:
    """Returns a key of the content. No date is stored, so equal worlds give equal files."""
    text = json.dumps(snapshot._document, separators=(",", ":"), allow_nan=False)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text, zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(snapshot._arrays):  # Deflating these takes 30 times as long.
            with archive.open(zipfile.ZipInfo(_name(number)), "w", force_zip64=True) as member:
                npy.write_array(member, array, (1, 0), allow_pickle=False)
        return _key(archive)


def read(file: IO[bytes]) -> tuple[Snapshot, Hashable]:
    limit = ALLOWANCE + EXPANSION * file.seek(0, io.SEEK_END)
    file.seek(0)
    if (start := file.read(2)) != b"PK":
        hint = " For a pickle, use World.from_pickle." if start[:1] == b"\x80" else ""
        raise BadValueError(f"It is no zip file.{hint}")
    try:
        with zipfile.ZipFile(file) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > limit:
                raise BadValueError(f"It would unpack to {size:,} bytes, of at most {limit:,}.")
            document = json.loads(_content(archive, DOCUMENT))
            _check_format(document["format"])
            arrays = [_array(_content(archive, _name(n))) for n in range(document["arrays"])]
            return Snapshot(document, arrays), _key(archive)
    except (zipfile.BadZipFile, EOFError) as error:
        raise BadValueError(f"It is cut short or damaged: {error}.") from None


def _name(number: int) -> str:
    return f"arrays/{number}.npy"


def _key(archive: zipfile.ZipFile) -> Hashable:
    return hash(tuple((member.CRC, member.file_size) for member in archive.infolist()))


def _check_format(number: Any) -> None:
    if type(number) is int and number > FORMAT:
        raise BadValueError(
            f"It is of format {number}, and this ecsgl reads up to {FORMAT}. Upgrade ecsgl."
        )
    if number != FORMAT:
        raise BadValueError(f"There is no format {brief(number)} of this file.")


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    if (member := archive.NameToInfo.get(name)) is None:
        raise BadValueError(f"It has no {name}.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadValueError(f"Its {name} is neither stored nor deflated.")  # Others have no bound.
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # To its end, where the checksum is compared.


def _array(content: bytes) -> NDArray[Any]:
    """A read-only view. `np.load` would allocate whatever the header claims."""
    stream = io.BytesIO(content)
    npy.read_magic(stream)
    shape, by_column, dtype = npy.read_array_header_1_0(stream)
    size = len(content) - stream.tell()
    if dtype.hasobject or math.prod(shape) * dtype.itemsize != size or max(shape, default=0) >> 32:
        raise BadValueError(f"It has an array of {dtype} and shape {shape} in {size:,} bytes.")
    flat = np.frombuffer(content, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if by_column else "C")
