"""`blend`, the default method: a learned, gated sum of simple estimates. It works in five steps.

1. `statistics` counts the sessions into top-k indexes: by page, page pair and attribute.
   By its `content`, which is its similarity, text and links, a page borrows from pages like it.
2. `lookups` reads those indexes for a visit. Every page that an index returns is a candidate.
3. `features` is the table of what is computed for each candidate.
4. `network` turns the features into a gate for each estimate. A score is their weighted sum.
5. `scoring` makes them chances, and `reasons` describes the kind of estimate that adds most.

There are four tasks, each with its own features and network: `next`, `related`, `cold_start` for
a visit whose pages have no usage, and `return` to a viewed page. `training` fits the networks to
`samples` of held-out sessions, and `holdout` tests one. `model` is what a model file stores, and
`constants` says where each number came from.

Code works on many queries at once, so that training and answering share it. In comments,
"A by B" is the shape of an array.
"""

from semwum.recommend.blend.features import feature_sets
from semwum.recommend.blend.model import Blend
from semwum.recommend.blend.reasons import Explainer

__all__ = ["Blend", "Explainer", "feature_sets"]
