"""`blend`, the default method: it learns from a site's own log how to combine the evidence.

`evidence` counts it, `features` looks it up for a visit, `ranker` weighs it and `reasons` cites
it. `practice` and `learning` train the ranker.
"""

from semwum.recommend.blend.method import Blend, Blender

__all__ = ["Blend", "Blender"]
