import weakref
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
import pytest

from ndotl.scene.caches import IdentityMemoizer


def test_memoizer_compares_arguments_by_identity_and_keywords_by_value():
    memoized, argument = IdentityMemoizer(lambda *arguments, size: object()), [1]
    result = memoized(argument, size=[2])
    assert memoized(argument, size=[2]) is result
    assert (result := memoized(argument, size=[3])) is memoized(argument, size=[3])
    assert memoized([1], size=[3]) is not result
    assert memoized(argument, size=[3]) is not memoized(argument, argument, size=[3])


def test_memoizer_compares_only_the_key():
    memoized, shared = IdentityMemoizer(lambda node: object(), key=attrgetter("a", "b")), []
    result = memoized(SimpleNamespace(a=shared, b=shared, c=1))
    assert memoized(SimpleNamespace(a=shared, b=shared, c=2)) is result
    assert memoized(SimpleNamespace(a=shared, b=[], c=2)) is not result


def test_memoizer_releases_the_old_result_before_computing():
    references = []

    def allocate(key):
        assert not any(reference() is not None for reference in references)
        references.append(weakref.ref(result := np.zeros(1)))
        return result

    memoized = IdentityMemoizer(allocate)
    memoized(1)
    memoized(2)
    assert len(references) == 2


def test_memoizer_does_not_cache_a_failed_call():
    memoized = IdentityMemoizer(lambda divisor: 1 / divisor)
    assert memoized(2) == 0.5
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            memoized(0)
