import pytest

pytest.register_assert_rewrite("tests.never_stale.machine", "tests.never_stale.thrift")
