"""Custom properties, and the classes of a Tiled project, which have their defaults."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from ecsgl.core.errors import BadValueError
from ecsgl.core.files import PathLike, reading
from ecsgl.imaging.colors import Color

Properties = dict[str, Any]
_PARSERS: dict[str, Any] = {
    "int": lambda value: value if isinstance(value, int) else int(float(value)),
    "object": int,
    "float": float,
    "bool": lambda value: value in (True, "true"),
    "color": lambda value: parse_color(value),
    "file": Path,
}


class CustomClasses:
    """Without a project, a class has only the members that a map gives it."""

    def __init__(self, project: PathLike | None) -> None:
        self._members: dict[str, dict[str, Any]] = {}
        if project is not None:
            with reading(project, "a Tiled project") as file:
                for one in json.loads(file.read_bytes()).get("propertyTypes", ()):
                    self._members[one["name"]] = {m["name"]: m for m in one.get("members", ())}

    def defaults(self, name: str) -> Properties:
        return self._value({"type": "class", "propertytype": name})  # type: ignore[no-any-return]

    def own(self, element: Element) -> Properties:
        """Colours become `Color`s, classes dicts, and files paths."""
        return _set(
            {one.get("name", ""): self._read(one) for one in element.findall("properties/*")}
        )

    def all(self, element: Element) -> Properties:
        return self.defaults(class_of(element)) | self.own(element)

    def _read(self, element: Element) -> Any:
        if "value" in element.attrib:
            return self._value(element.attrib)
        if element.get("type") == "class":
            return self.defaults(element.get("propertytype", "")) | self.own(element)
        if element.get("type") == "list":
            return list(map(self._read, element))
        return self._value({**element.attrib, "value": element.text or ""})

    def _value(self, entry: dict[str, Any]) -> Any:
        kind, value = entry.get("type", "string"), entry.get("value", {})
        if kind == "list":
            return list(map(self._value, value))
        if kind != "class":
            return _PARSERS[kind](value) if kind in _PARSERS else value
        members = self._members.get(entry.get("propertytype", entry.get("propertyType", "")), {})
        given = {k: {**members.get(k, {}), "value": v} for k, v in value.items()}
        return _set({name: self._value(one) for name, one in (members | given).items()})


def class_of(element: Element) -> str:
    return element.get("type") or element.get("class", "")


def parse_color(text: str | None) -> Color | None:
    """#RRGGBB or #AARRGGBB."""
    if not text:
        return None
    if len(levels := bytes.fromhex(text.removeprefix("#"))) not in (3, 4):
        raise BadValueError(f"{text!r} is no colour.")
    return Color.of([level / 255 for level in (*levels[-3:], *(levels[:-3] or [255]))])


def _set(values: Properties) -> Properties:
    """A colour that is not set is left out."""
    return {name: value for name, value in values.items() if value is not None}
