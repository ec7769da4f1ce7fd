"""Tiled's maps, tilesets and templates as XML elements, whether their files are XML or JSON."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring

from ecsgl.core.errors import BadValueError

# JSON's keys, and the tags of the elements that they hold.
_CHILDREN = {"tilesets": "tileset", "tiles": "tile", "objects": "object", "layers": ""}
_CHILD = ("tileset", "object", "objectgroup", "tileoffset", "text")
_MARKS = ("ellipse", "point", "capsule")


def read_document(file: Path, kind: str) -> Element:
    data = file.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if data.lstrip().startswith(b"{"):
        entry = json.loads(data)
        root = _element(entry.get("type", kind), entry)
    else:
        root = fromstring(data)
    if root.tag != kind:
        raise BadValueError(f"It holds a <{root.tag}>, not a <{kind}>.")
    return root


def number(element: Element, name: str, default: float = 0.0) -> float:
    return float(element.get(name, default))


def pair(element: Element, x: str, y: str, default: float = 0.0) -> tuple[float, float]:
    return number(element, x, default), number(element, y, default)


def _element(tag: str, entry: dict[str, Any]) -> Element:
    element = Element("layer" if tag == "tilelayer" else tag)
    for key, value in entry.items():
        if key in _CHILDREN:
            element.extend([_element(_CHILDREN[key] or one["type"], one) for one in value])
        elif key in _CHILD and isinstance(value, dict):
            element.append(_element(key, value))
        elif key == "text":
            element.text = value
        elif key in _MARKS:
            element.extend([Element(key)] * bool(value))
        elif key in ("polygon", "polyline"):
            SubElement(element, key, points=" ".join(f"{one['x']},{one['y']}" for one in value))
        elif key == "animation":
            SubElement(element, key).extend([_element("frame", one) for one in value])
        elif key == "properties":  # Their values stay as they are, and need no parsing.
            SubElement(element, key).extend([Element("property", one) for one in value])
        elif key == "image":
            SubElement(element, key, source=value, trans=entry.get("transparentcolor", ""))
        elif key in ("data", "chunks"):
            element.append(_data(entry))
        elif not isinstance(value, list | dict) and (key != "type" or tag in ("object", "tile")):
            element.set(key, str(int(value) if isinstance(value, bool) else value))
    return element


def _data(layer: dict[str, Any]) -> Element:
    def filled(element: Element, cells: Any) -> Element:
        element.text = cells if isinstance(cells, str) else ",".join(map(str, cells))
        return element

    data = Element("data", encoding=layer.get("encoding", "csv"))
    data.set("compression", layer.get("compression", ""))
    for chunk in layer.get("chunks", ()):
        area = {name: str(chunk[name]) for name in ("x", "y", "width", "height")}
        data.append(filled(Element("chunk", area), chunk["data"]))
    return filled(data, layer.get("data", ""))
