"""Reading ahead keeps the order of items and errors, and takes no more than one item early."""

import threading

import pytest

from firstseen_consumer.files.ahead import ahead


def test_an_error_comes_after_the_items_before_it():
    def items():
        yield from range(50)
        raise OSError("cut short")

    taken = []
    with pytest.raises(OSError, match="cut short"):
        taken.extend(ahead(items()))
    assert taken == list(range(50))
    assert list(ahead(iter([(), None]))) == [(), None]


def test_one_item_is_made_early_and_none_after_closing():
    source, before = iter(range(10)), set(threading.enumerate())
    items = ahead(source)
    assert next(items) == 0
    [thread] = set(threading.enumerate()) - before
    items.close()
    thread.join()
    assert next(source) == 2
