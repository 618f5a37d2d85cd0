"""Checks on the values of a method's options."""

from numbers import Integral, Real

from semwum.errors import SemwumError


def counting_number(option: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise SemwumError(f"The option {option} is a whole number from 1 up, not {value!r}.")
    return int(value)


def fraction(option: str, value: object, least: float = 0) -> float:
    if not isinstance(value, Real) or not least <= float(value) <= 1:
        raise SemwumError(f"The option {option} is a number from {least} to 1, not {value!r}.")
    return float(value)
