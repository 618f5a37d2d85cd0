"""The recommenders that need no training, by name. The default, `blend`, is learned."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from semwum.errors import SemwumError
from semwum.recommend.base import Recommender, Usage
from semwum.recommend.hybrid import Hybrid
from semwum.recommend.item import ItemBased
from semwum.recommend.model import ModelBased
from semwum.recommend.popular import Popular
from semwum.recommend.profiles import ProfileMixture

Method = Callable[..., Recommender]

METHODS: dict[str, Method] = {
    "model": ModelBased,
    "hybrid": Hybrid,
    "profiles": ProfileMixture,
    "item": ItemBased,
    "popular": Popular,
}


def build(method: str | Method, usage: Usage, options: dict[str, Any]) -> Recommender:
    if isinstance(method, str) and method not in METHODS:
        raise SemwumError(f"There is no method {method!r}. Choose blend, {', '.join(METHODS)}.")
    make = METHODS[method] if isinstance(method, str) else method
    try:
        signature(make).bind(usage, **options)
    except TypeError as error:
        taken = ", ".join(list(signature(make).parameters)[1:]) or "no options"
        raise SemwumError(f"The method {method!r} {error}. It takes {taken}.") from error
    return make(usage, **options)
