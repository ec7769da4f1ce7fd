"""However a file is damaged, it gives a model that spawns and draws, or an EcsglError."""

import json
import random
import re
import resource
import signal
import struct
import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest

import ecsgl as eg
from ecsgl.formats.companions import ModelWarning
from tests.formats.specimens import SPECIMENS
from tests.support import EFFORT

MUTANTS = 30 * EFFORT  # Of each specimen.
CPU_SECONDS, SPARE_BYTES = 10, 2**30  # A specimen needs a thousandth of either.
LIBRARY_READS = (".tmx", ".nii", ".gz", ".gii")  # So the cause may be in that library's words.
NUMBERS = (0, -1, 1, 2, 3, 0.5, 256, 65536, 2**31 - 1, 2**32, 2**70, 1e-40, 3e38, -1e39, 1e300)
WORDS = (*map(str, NUMBERS), "nan", "inf", "", "x", "-", "1e", "1/", "/", "\0", "é", "9" * 5000)
MEMBERS = (*NUMBERS, None, "x", "", [], [0], {}, True, float("nan"))
PACKED = [struct.pack(f"{order}i", n) for order in "<>" for n in (0, -1, 7, 2**31 - 1, -(2**31))]
PACKED += [struct.pack(f"{o}f", x) for o in "<>" for x in (3e38, -3e38, 1e-40, float("inf"))]


def change_bytes(data, dice):
    at = dice.randrange(len(data) + 1)
    word = at // 4 * 4
    return dice.choice(
        [
            data[:at],
            data[:at] + dice.randbytes(1) + data[at + 1 :],
            data[:at] + data[at + dice.randint(1, 8) :],
            data[:at] + dice.choice(PACKED) + data[at + 4 :],
            data[:word] + dice.choice(PACKED) + data[word + 4 :],
            data[:word] + dice.choice(PACKED) + data[word + 4 :],
        ]
    )


def change_text(data, dice):
    """A number, a word, an attribute or a line is replaced, dropped, or copied over another."""
    number = rb"-?\d+\.?\d*"
    pattern = dice.choice([number, number, rb"\w+", rb'\w+="[^"]*"|\S+', rb".*\n"])
    if not (found := list(re.finditer(pattern, data))):
        return data
    one, other = dice.choice(found), dice.choice(found)
    odd = [dice.choice(WORDS).encode()] * (9 if pattern == number else 1)
    return data[: one.start()] + dice.choice([*odd, b"", other[0], one[0] * 2]) + data[one.end() :]


def change_member(data, dice):
    """A member of a JSON document is replaced or dropped."""
    try:
        tree = json.loads(data)
    except ValueError:
        return data
    branches, places = [tree], []
    for branch in branches:
        if isinstance(branch, dict | list):
            keys = list(branch) if isinstance(branch, dict) else range(len(branch))
            places += [(branch, key) for key in keys]
            branches += [branch[key] for key in keys]
    branch, key = dice.choice(places or [([0], 0)])
    branch[key] = dice.choice(MEMBERS)
    if dice.random() < 0.15:
        del branch[key]
    return json.dumps(tree).encode()


def mutant(files, dice):
    files = dict(files)
    for _ in range(dice.choice([1, 1, 1, 2, 3])):
        name = dice.choices(list(files), [1 if n.endswith(".png") else 10 for n in files])[0]
        data = files[name]
        likely = change_member if data[:1] == b"{" else change_text if data.isascii() else None
        change = dice.choice([change_bytes, change_text, *[likely or change_bytes] * 4])
        files[name] = change(data, dice)
    return files


@contextmanager
def capped():
    """A loop without end fails the test, and a huge allocation raises MemoryError."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("Loading does not end."))
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, before[1]))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, before)
        signal.signal(signal.SIGPROF, handler)


def load_or_refuse(files, folder):
    """The model, or None if it is refused for a cause that the reader foresaw."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    path = folder / next(iter(files))
    try:
        with capped(), warnings.catch_warnings(action="ignore", category=ModelWarning):
            return eg.load(path)
    except eg.EcsglError as error:
        cause = error.__cause__
        theirs = path.suffix in LIBRARY_READS and not isinstance(cause, MemoryError)
        if not (theirs or isinstance(cause, eg.EcsglError)) or str(folder) not in str(error):
            raise
        return None


def draw(model, app):
    assert min(model.triangles, model.points) >= 0
    assert model.bounds is None or model.bounds.shape == (2, 3)
    root = model.spawn(app.world)
    try:
        if model.clips:
            app.world.get(root, eg.Animator).play()
        app.view.fit()
        app.step(0.5)
    finally:
        app.world.despawn(root)


@pytest.mark.parametrize("kind", SPECIMENS)
def test_a_damaged_file_gives_a_model_that_draws_or_a_clear_error(kind, make_app, tmp_path):
    app = make_app(size=(8, 8))
    draw(load_or_refuse(SPECIMENS[kind], tmp_path), app)
    assert app.stats.drawn
    refusals = 0
    for seed in range(MUTANTS):
        try:
            model = load_or_refuse(mutant(SPECIMENS[kind], random.Random(seed)), tmp_path)
            if model is None:
                refusals += 1
            else:
                draw(model, app)
        except BaseException as error:
            error.add_note(f"Mutant {seed}, which is still in {tmp_path}.")
            raise
    assert refusals
