"""The tilesets and the templates that a map draws on. Each file is read once."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

from ecsgl.core.errors import BadValueError
from ecsgl.core.files import reading
from ecsgl.formats.tiled.documents import read_document
from ecsgl.formats.tiled.properties import CustomClasses
from ecsgl.formats.tiled.tilesets import Tileset


class Numbering:
    """The tilesets of a map or a template, by the numbers at which they start."""

    def __init__(self, tilesets: dict[int, Tileset]) -> None:
        self.tilesets = tilesets

    def source_of(self, number: int) -> tuple[Tileset, int]:
        if not (firsts := [first for first in self.tilesets if first <= number]):
            raise BadValueError(f"It uses tile {number}, which is in none of its tilesets.")
        return self.tilesets[max(firsts)], number - max(firsts)


class Library:
    def __init__(self, classes: CustomClasses, folder: Path) -> None:
        """`folder` is the map's."""
        self.classes, self._folder = classes, folder.resolve()
        self.template, self._tileset = cache(self._read_template), cache(self._read_tileset)

    def numbering(self, root: Element, folder: Path) -> Numbering:
        tilesets = {}
        for element in root.findall("tileset"):
            source = element.get("source")
            tilesets[int(element.attrib["firstgid"])] = (
                self._tileset((folder / source).resolve())
                if source
                else Tileset(element, folder, self.classes)
            )
        return Numbering(tilesets)

    def _read(self, file: Path, tag: str) -> Element:
        """The files that its properties name are made relative to the map, as the map's own are."""
        root = read_document(file, tag)
        for one in root.iterfind(".//*[@type='file'][@value]"):
            if (name := one.attrib["value"]) and not Path(name).is_absolute():
                one.set("value", os.path.relpath(file.parent.resolve() / name, self._folder))
        return root

    def _read_tileset(self, path: Path) -> Tileset:
        with reading(path, "a Tiled tileset") as file:
            return Tileset(self._read(file, "tileset"), file.parent, self.classes)

    def _read_template(self, path: Path) -> tuple[Element, Numbering]:
        with reading(path, "a Tiled template") as file:
            root = self._read(file, "template")
            if (element := root.find("object")) is None:
                raise BadValueError("It holds no object.")
            return element, self.numbering(root, file.parent)
