"""Tells long tasks that their cluster is stopping, so that they take on nothing new."""

import multiprocessing

_announced = multiprocessing.RawValue("b", 0)


def share_with_children() -> None:
    global _announced
    _announced = multiprocessing.RawValue("b", 0)


def announce() -> None:
    _announced.value = 1


def is_announced() -> bool:
    return bool(_announced.value)
