"""One word, one thing."""

import re
from collections import Counter

from tests.support import ROOT


def test_no_two_classes_share_a_name():
    folders = (ROOT / name for name in ("ecsgl", "components", "systems"))
    files = {path.resolve() for folder in folders for path in folder.rglob("*.py")}
    source = "".join(path.read_text("utf-8") for path in files)
    names = Counter(re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))
    assert "App" in names
    assert not [name for name, count in names.items() if count > 1]
