"""A hash table of 64-bit keys, which stand for words or for sets of items.

Two things with one key are taken to be equal. Among five million, the chance of any such mistake is below 1e-6.
"""

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.kernel import lean_kernel


class Index:
    """Numbers the distinct keys as they come. `codes` has each key's number, and `firsts` where each number first is.

    `expected` is a guess at how many are distinct.
    """

    def __init__(self, keys: Ints, expected: int = 1000) -> None:
        keys, self.codes, distinct = _as_signed(keys), np.empty(len(keys), np.int64), -1
        while distinct < 0:
            self._slots, firsts = np.zeros((2 << expected.bit_length(), 2), np.int64), np.empty(expected, np.int64)
            distinct = _probe(self._slots, keys, self.codes, firsts)
            expected = min(len(keys), 32 * expected + 1)
        self.firsts = firsts[:distinct]

    def find(self, keys: Ints) -> Ints:
        """Each key's number, or -1."""
        codes = np.empty(len(keys), np.int64)
        _probe(self._slots, _as_signed(keys), codes, codes[:0])
        return codes


def _as_signed(keys: Ints) -> Ints:
    """One array type, so that the kernel is compiled once."""
    signed = keys.view(np.int64)
    signed.flags.writeable = False
    return signed


@lean_kernel
def _probe(slots: Ints, keys: Ints, codes: Ints, firsts: Ints) -> int:
    """Look keys up, and add the new ones if `firsts` has any room. Gives how many were added, or -1 if it ran out.

    A slot holds a key and its number plus one.
    """
    added, mask = 0, np.uint64(len(slots) - 1)
    for place in range(len(keys)):
        slot = np.uint64(keys[place]) & mask
        while slots[slot, 0] != keys[place] and slots[slot, 1]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot, 1] and len(firsts):
            if added == len(firsts):
                return -1
            slots[slot, 0], slots[slot, 1], firsts[added] = keys[place], added + 1, place
            added += 1
        codes[place] = slots[slot, 1] - 1
    return added
