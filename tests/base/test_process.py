"""What blocks do to the garbage collector, and that they leave it as it was."""

import gc
import weakref

import pytest

from zengo.base.process import bulk_allocation


class Node:
    pass


def test_cycles_made_in_bulk_are_still_collected():
    with bulk_allocation():
        assert not gc.isenabled()
        node = Node()
        node.next = node
    assert gc.isenabled()
    reference = weakref.ref(node)
    del node
    gc.collect()
    assert reference() is None


def test_frozen_objects_stay_frozen():
    gc.freeze()
    try:
        with bulk_allocation():
            pass
        assert gc.get_freeze_count()
    finally:
        gc.unfreeze()


def test_an_error_leaves_the_collector_on():
    with pytest.raises(KeyError), bulk_allocation():
        raise KeyError
    assert gc.isenabled()
