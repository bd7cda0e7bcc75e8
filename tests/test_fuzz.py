"""A few cases of each target. `make fuzz` runs many."""

import pytest
from fuzz_targets import TARGETS

pytest.importorskip("resource", reason="the caps on time and memory need POSIX")


@pytest.mark.parametrize("target", TARGETS)
def test_spoiled_input_gives_a_result_or_a_clear_error(target):
    from fuzzing import faults

    assert not dict(faults(target, range(6 if target == "mining" else 40)))
