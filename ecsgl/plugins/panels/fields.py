"""Controls for the fields of any object, chosen by its schema."""

from __future__ import annotations

import ast
import dataclasses
import enum
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ecsgl import Color, Quat, Vec2, Vec3, Vec4
from ecsgl.plugins.panels import style
from ecsgl.toolkit import Domain, Tracked, as_color, checks, errors, field_values, rebuild, schema

Assign = Callable[[Any], object]

_SAME: Any = object()  # What a control returns while it is not edited.
_MOST_ITEMS = 100
_MOST_DRAGGED = 1e5  # Larger numbers, such as map coordinates, need more digits than ImGui keeps.
_WIDEST_SLIDER = 1e4  # In a wider range, a pixel would be too large a step.
_INT32 = 2**30
_BLANKS: dict[Any, Any] = {
    bool: False,
    int: 0,
    float: 0.0,
    str: "",
    Color: Color(1, 1, 1, 1),
    Quat: Quat(0, 0, 0, 1),
    Vec2: Vec2(0, 0),
    Vec3: Vec3(0, 1, 0),
    Vec4: Vec4(0, 0, 0, 0),
}


class FieldRow(NamedTuple):
    name: str
    domain: Domain
    writable: bool


class Settings:
    """A dict's items as attributes. An edit is made in the dict itself."""


def as_object(target: Any) -> Any:
    if not (isinstance(target, dict) and all(key and isinstance(key, str) for key in target)):
        return target
    (settings := Settings()).__dict__ = target
    return settings


def chosen(target: Any, names: Sequence[str], ranges: Mapping[str, Any]) -> list[FieldRow]:
    """The fields in `names` and `ranges`; or without names, all, with those ranges."""
    if isinstance(target, type):
        raise errors.BadTypeError(f"Give an instance to tune, such as {target.__name__}().")
    known = {k: FieldRow(k, f.domain, f.writable) for k, f in schema(target).items() if k[0] != "_"}
    shown = list(names or known)
    if isinstance(target, Tracked) and not names:  # A base class has the rarer ones.
        shown.sort(key=lambda name: name not in vars(type(target)))
    for name in (*names, *ranges):
        if checks.text("The name of a field", name) not in known:
            if not hasattr(target, name):
                hint = errors.suggest(name, known)
                raise errors.BadValueError(f"{type(target).__name__} has no field {name!r}.{hint}")
            known[name] = FieldRow(name, Domain(), True)
        if name in ranges:
            known[name] = known[name]._replace(domain=_narrowed(known[name], ranges[name]))
    return [known[name] for name in dict.fromkeys((*shown, *ranges))]


def _narrowed(field: FieldRow, given: Any) -> Domain:
    if isinstance(given, list | range) and given:
        return field.domain._replace(choices=tuple(given))
    if isinstance(given, tuple) and len(given) == 2:
        low, high = checks.several(checks.finite)(f"The range of {field.name}", given)
        if low < high:
            return field.domain._replace(low=low, high=high, strict=False, choices=())
    raise errors.BadValueError(
        f"{field.name}= takes a range as (low, high), or a list of choices, not "
        f"{errors.brief(given)}."
    )


class Editor:
    """It remembers what was refused, to say so under the field."""

    def __init__(self, ui: Any) -> None:
        self._ui = ui
        self._refused: dict[int, str] = {}  # By ImGui's id.
        self._angles: tuple[Any, tuple[float, ...]] = None, ()  # Of the rotation edited last.

    def edit(self, target: Any, /, *names: str, **ranges: Any) -> None:
        """`ui.edit`."""
        target = as_object(target)
        self.table(target, chosen(target, names, ranges))

    def table(self, target: Any, fields: list[FieldRow], replace: Assign | None = None) -> None:
        """`replace` takes the edited copy of what is immutable."""
        ui = self._ui
        if fields and ui.begin_table(type(target).__name__, 2, ui.TableFlags.SIZING_STRETCH_PROP):
            ui.table_setup_column("name", init_width_or_weight=0.4)
            ui.table_setup_column("value", init_width_or_weight=0.6)
            self._rows(target, fields, replace)
            ui.end_table()

    def _rows(self, target: Any, fields: list[FieldRow], replace: Assign | None) -> None:
        immutable = not any(field.writable for field in fields)
        for name, domain, writable in fields:
            assign: Assign | None = partial(setattr, target, name) if writable else None
            if immutable and replace:
                assign = partial(_replace_field, replace, target, name)
            try:
                value = getattr(target, name)
            except (AttributeError, errors.EcsglError):  # It has no such field just now.
                continue
            if value is not None or domain.type is not np.ndarray:
                self._row(name, value, domain, assign)

    def _row(self, name: str, value: Any, domain: Domain, assign: Assign | None) -> None:
        ui, label = self._ui, name.replace("_", " ")
        nested = not domain.choices and _has_parts(value)
        ui.push_id(name)
        ui.table_next_column()
        ui.align_text_to_frame_padding()
        clipped = ui.calc_text_size(label)[0] > ui.get_content_region_avail()[0]
        opened = ui.tree_node(label) if nested else ui.text(label)
        if clipped:
            ui.set_item_tooltip(label)
        ui.table_next_column()
        if nested:
            ui.text_disabled(_summary(value))
        else:
            self._value(name, value, domain, assign)
        if opened:
            self._parts(value, domain, assign)
            ui.tree_pop()
        ui.pop_id()

    def _parts(self, value: Any, domain: Domain, assign: Assign | None) -> None:
        if isinstance(value, Mapping) or type(value) in (list, tuple):
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            for key, item in list(islice(items, _MOST_ITEMS)):
                own = assign and partial(_replace_item, assign, value, key)
                self._row(str(key), item, domain.item or Domain(), own)
        else:
            self._rows(value, chosen(value, (), {}), assign)

    def _value(self, name: str, value: Any, domain: Domain, assign: Assign | None) -> None:
        ui, key = self._ui, self._ui.get_id("refused")
        ui.begin_disabled(assign is None)
        new = self._optional(value, domain)
        ui.end_disabled()
        if new is not _SAME and assign:
            try:
                assign(_checked(name, new, domain))
                self._refused.pop(key, None)
            except Exception as error:  # A user's own setter may raise anything.
                self._refused[key] = str(error) or type(error).__name__
        if key in self._refused:
            ui.push_style_color(ui.Col.TEXT, style.ERROR)
            ui.text_wrapped(self._refused[key])
            ui.pop_style_color()

    def _optional(self, value: Any, domain: Domain) -> Any:
        """A tick switches between None and a value."""
        ui = self._ui
        if domain.optional and (domain.choices or domain.type in _BLANKS):
            if ui.checkbox("##given", value is not None)[0]:
                return _first(domain) if value is None else None
            ui.same_line(spacing=4)
            if value is None:
                ui.text_disabled("None")
                return _SAME
        ui.set_next_item_width(-ui.FLT_MIN)
        return self._control(value, domain)

    def _control(self, value: Any, domain: Domain) -> Any:
        ui = self._ui
        value = value.item() if isinstance(value, np.generic) else value
        choices = domain.choices or (tuple(type(value)) if isinstance(value, enum.Enum) else ())
        if choices:
            names = [_summary(one, str) for one in choices]
            at = names.index(own) if (own := _summary(value, str)) in names else -1
            changed, at = ui.combo("##choice", at, names)
            return choices[at] if changed else _SAME
        if isinstance(value, Color) or (domain.type is Color and _is_color(value)):
            flags = ui.ColorEditFlags.DISPLAY_HEX | ui.ColorEditFlags.ALPHA_BAR
            changed, new = ui.color_edit4("##color", tuple(as_color("", value)), flags)
            return Color(*new) if changed else _SAME
        if isinstance(value, Quat):
            return self._rotation(value)
        if _is_vector(value):
            new = self._numbers(tuple(value), domain.item or domain)
            return new if new is _SAME else _like(value, new)
        if _is_number(value):
            return self._number(value, domain)
        if isinstance(value, bool):
            changed, new = ui.checkbox("##flag", value)
        elif isinstance(value, str):
            control = ui.input_text_multiline if "\n" in value else ui.input_text
            changed, new = control("##text", value.encode(errors="replace").decode())
        elif isinstance(value, int | set | frozenset) or (
            value is None and domain.type in (object, tuple)
        ):
            code = repr(set(value) if isinstance(value, frozenset) else value)
            changed, new = ui.input_text("##code", code, ui.InputTextFlags.ENTER_RETURNS_TRUE)
            new = _Literal(new)
        else:
            ui.align_text_to_frame_padding()
            ui.text_disabled(_summary(value))
            return _SAME
        return new if changed else _SAME

    def _number(self, value: float, domain: Domain, speed: float = 0) -> Any:
        """Dragging keeps to the range. What is typed is checked, and may be refused."""
        ui, low, high = self._ui, domain.low, domain.high
        whole = isinstance(value, int) and domain.type is not float
        inset = (1 if whole else 1e-3 * min(high - low, 1)) * domain.strict
        most = _INT32 if whole else ui.FLT_MAX / 2
        slides, low, high = high - low <= _WIDEST_SLIDER, max(low + inset, -most), high - inset
        if whole:
            ends = math.ceil(low), math.floor(min(high, most))
            control = ui.slider_int if slides else ui.drag_int
            changed, new = control("##number", value, *(() if slides else (0.2,)), *ends)
            return new if changed else _SAME
        if slides:
            digits = max(2 - math.floor(math.log10(domain.high - domain.low or 1)), 0)
            changed, new = ui.slider_float("##number", value, low, high, f"%.{digits}f")
        elif _MOST_DRAGGED < abs(value) < math.inf:
            entered = ui.InputTextFlags.ENTER_RETURNS_TRUE
            changed, text = ui.input_text("##digits", f"{value:.15g}", entered)
            with suppress(ValueError):
                return float(text) if changed else _SAME
            return _SAME
        else:
            speed = speed or (max(abs(value) / 200, 0.01) if math.isfinite(value) else 1)
            form = "%.0f" if abs(value) >= 1e3 else "%.4g"
            changed, new = ui.drag_float("##number", value, speed, low, min(high, most), form)
        return float(f"{new:.7g}") if changed else _SAME  # ImGui's floats have 32 bits.

    def _numbers(self, values: tuple[float, ...], domain: Domain, speed: float = 0) -> Any:
        ui, result = self._ui, _SAME
        width = (ui.get_content_region_avail()[0] + 3) / len(values) - 3
        for at, value in enumerate(values):
            if at:
                ui.same_line(spacing=3)
            ui.push_id(at)
            ui.set_next_item_width(width)
            if (new := self._number(value, domain, speed)) is not _SAME:
                result = (*values[:at], new, *values[at + 1 :])
            ui.pop_id()
        return result

    def _rotation(self, value: Quat) -> Any:
        """As Euler angles. Those that were entered stay, though others give the same turn."""
        edited, angles = self._angles
        if edited is None or not np.allclose(edited, value):
            angles = _euler(value)
        if (new := self._numbers(angles, Domain(float), 0.5)) is _SAME:
            return _SAME
        self._angles = (turn := Quat.from_euler(*new)), new
        return turn


class _Literal(str):
    """Python that was typed, such as "(0, 1)"."""


def _checked(name: str, value: Any, domain: Domain) -> Any:
    """A plain class checks nothing by itself."""
    if isinstance(value, _Literal):
        try:
            return ast.literal_eval(value.strip())
        except (ValueError, SyntaxError):
            raise errors.BadValueError('Type a Python value, such as 2, (0, 1) or "a".') from None
    own = domain.item or domain
    if not (domain.choices or isinstance(value, Color | Quat)):
        for number in value if _is_vector(value) else [value] * _is_number(value):
            checks.number(own.low, own.high, strict=own.strict)(name, number)
    return value


def _first(domain: Domain) -> Any:
    if domain.choices:
        return domain.choices[0]
    if domain.type not in (int, float):
        return _BLANKS[domain.type]
    low, high = domain.low, domain.high
    near = (0, 1, low + 1, high - 1, (low + high) / 2)
    return domain.type(next((one for one in near if low < one < high), low))


def _replace_field(replace: Assign, target: Any, name: str, value: Any) -> None:
    replace(rebuild(type(target), field_values(target) | {name: value}))


def _replace_item(assign: Assign, items: Any, key: Any, value: Any) -> None:
    if isinstance(items, dict | list):
        (edited := copy(items))[key] = value
        assign(edited)  # A setter may refuse it, or compare it with what it has.
        items[key] = value  # The program may hold this one too.
        assign(items)
    elif isinstance(items, Mapping):
        assign({**items, key: value})
    else:
        assign(type(items)([*items[:key], value, *items[key + 1 :]]))


def _like(old: Any, numbers: tuple[float, ...]) -> Any:
    if isinstance(old, np.ndarray):
        return np.array(numbers, old.dtype)
    return type(old)(numbers) if type(old) in (list, tuple) else type(old)(*numbers)


def _is_number(value: Any) -> bool:
    return isinstance(value, float) or (type(value) is int and abs(value) <= _INT32)


def _is_vector(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.shape in ((2,), (3,), (4,)):
        return value.dtype.kind == "f" and value.itemsize == 8
    return isinstance(value, tuple | list) and 2 <= len(value) <= 4 and all(map(_is_number, value))


def _is_color(value: Any) -> bool:
    try:
        return bool(as_color("", value))
    except errors.EcsglError:
        return False


def _has_parts(value: Any) -> bool:
    if isinstance(value, Mapping) or type(value) in (list, tuple):
        return bool(value) and not _is_vector(value)
    record = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return record or isinstance(value, Tracked)


def _summary(value: Any, show: Callable[[Any], str] = errors.brief) -> str:
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, np.ndarray):
        return f"{' x '.join(f'{side:,}' for side in value.shape)} {value.dtype}"
    if isinstance(value, Mapping | list) or (type(value) is tuple and not _is_vector(value)):
        return f"{len(value):,} item{'s' * (len(value) != 1)}"
    return type(value).__name__ if show is not str and _has_parts(value) else show(value)


def _euler(turn: Quat) -> tuple[float, ...]:
    """The degrees that `Quat.from_euler` takes."""
    x, y, z, w = turn
    sine = 2 * (w * y - z * x)
    if abs(sine) > 1 - 1e-12:  # X and Z then turn about one axis.
        angles = 2 * math.atan2(x, w), math.copysign(math.pi / 2, sine), 0.0
    else:
        roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
        angles = roll, math.asin(sine), math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return tuple(round(math.degrees(angle), 9) + 0.0 for angle in angles)
