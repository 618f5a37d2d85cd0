"""The numbers that shape blend, apart from those in the rows of the feature table.

Each is marked with its origin:

chosen  A modelling choice, made on a validation split of the training sessions of NASA,
        Wikispeedia and Diginetica. Few other values were tried, so it is known to work and not
        known to be best.
limit   Bounds time or memory.
guard   Avoids a division by zero, the logarithm of zero, or an outlier.

Throughout, a count is divided by its total plus one, so that a rate from few sessions claims less.
All of these values are in a stored blend's signature, so changing one makes it be learned again.
"""

REVISION = 3  # raise it when a statistic or a feature keeps its name and is computed differently

# Pages
RECENCY_SCALE = 0.15  # chosen: a view's weight falls to 1/e over this share of the sessions
POPULAR_CANDIDATES = 20  # chosen: the most popular pages are candidates for every visit
POPULARITY_PSEUDOCOUNT = 0.01  # guard: sessions credited to a page that has none
RATE_PSEUDOCOUNT = 0.3  # chosen: the rate of anything for a page with no sessions
RETURN_PSEUDOCOUNT = 5  # chosen: sessions credited to a page at the whole site's rate of return

# Page pairs
MIN_PAIRS, MAX_PAIRS = 12, 100  # limit: targets kept for a page; more for one that is viewed more
TOTAL_PAIRS = 3_000_000  # limit: in all, which binds only on a site of over 30,000 pages
PAIR_DEMAND_POWER = 0.25  # chosen: a page's share of TOTAL_PAIRS goes by its sessions to this power
CO_VISIT_WINDOW = 10  # limit: pages up to this many steps apart count as viewed together
CO_VISIT_SESSIONS = 100_000  # limit: a page's latest sessions, in which its co-visits are counted
EASE_PAGES = 500  # limit: EASE is dense, so it covers only the most viewed pages
EASE_PENALTY = 3  # chosen
EASE_LENGTH_POWER = 0.75  # chosen: a session of n pages weighs (2 / n) to this power
WALK_FANOUT = 20  # chosen: the strongest steps from a page
WALK_RECENCY_POWER = 0.2  # chosen: softens the recency of a co-visit
WALK_COUNT_POWER = 0.7  # chosen: of the weighted co-visits, in the chance of a step
WALK_RARITY_POWER = 0.4  # chosen: that chance is divided by the target's sessions to this power
TRIGRAM_CONTEXTS, TRIGRAM_TARGETS = 200_000, 20  # limit: the commonest, and the targets of each

# Content
SIMILAR_PAGES = 40  # chosen: the nearest pages that a page borrows from, within TOTAL_PAIRS
BORROWED_TRANSITIONS = 30  # limit: the strongest of each of the nearest pages
BORROWED_CAP = 30  # chosen: transitions after which a page is trusted fully
FOLLOW_PSEUDOCOUNT = 0.05  # chosen: the rate for a page that nothing with usage links to
LINK_DECAY = 0.4  # chosen: the nth link or mention in a text weighs n to minus this power
MENU_LINK_WEIGHT = 0.1  # chosen: of a link outside the main content

# Page attributes
MAX_CONCEPTS, MAX_WORDS = 4, 4  # limit: how many of a page's rarest ones are used
ADJACENT_URLS = 4  # limit: candidates on each side of a new URL in natural order
ADJACENT_DECAY = 1.5  # chosen: the nth of them weighs n to minus this power
ATTRIBUTE_TARGETS = 60  # limit: kept for an attribute
ATTRIBUTE_TARGETS_PER_PAGE = 15  # limit: and no more than this many for each page that has it

# Lookups
QUERY_VIEWS = 40  # limit: the latest views of a visit that are read
PAIRS_BY_POSITION = (100, 70, 50, 40, 30, 30, 30, 30)  # limit: pairs read, last page first
TOPIC_TARGETS = 45  # limit: read for the last page's topic
POSITION_DECAY = 0.7  # chosen: for `next`, the weight of each step back in the visit
RECENT_PAGES = 16  # limit: the latest different pages among those
RELATED_PAIRS = 320  # limit: read in all, in equal parts for those pages
END_SUPPORT = 0.1  # chosen: how far entering or leaving the site explains a page's place
EVIDENCE_FLOOR = 0.01  # chosen: the least that its place is explained

# Training samples
TRAINING_SESSIONS = 300_000  # limit: the networks learn from the latest ones
FOLDS = 5  # chosen: a fold has at most 1 / FOLDS of the steps from view to view
QUICK_FOLDS = 2  # limit: with the option `quick`
STEPS_PER_PAGE, MIN_STEPS, MAX_STEPS = 12, 24_000, 120_000  # limit: in all folds together
HIDDEN_PAGES = 3  # limit: `related` queries from each session
MIN_SAMPLED, MAX_SAMPLED = 7, 20  # limit: candidates of each query, on average
SAMPLED_PER_ROOT = 0.25  # chosen: between those, this times the square root of the pages
PROMISE_POWER = 0.6  # chosen: a candidate is sampled by its reciprocal ranks to this power
COLD_PARTS = 5  # chosen: one page in this many is treated as new in a round
COLD_TEST_PARTS = 3  # chosen: and one session in this many gives the queries
COLD_PAGES = 4_000  # limit: rounds end when this many pages have been new, or all
COLD_QUERIES_PER_PAGE = 12  # chosen: so that popular pages do not dominate
COLD_DESCRIBED = 0.8  # chosen: the share of listed new pages whose content is taken to be known

# The holdout test
TEST_STEPS = 1_200  # limit: the newest, and at most half of a fold, are kept from `next`'s network
MIN_TEST_CASES = 100  # guard: with fewer, the methods cannot be told apart
TEST_TOP = 10  # chosen: the length of a list

# The network
LOG_OFFSET = 1e-3  # guard: its inputs are log(feature + this)
SCALE_FLOOR = 0.3  # guard: added to an input's standard deviation in standardising it
HIDDEN_UNITS = 32  # chosen
MAX_LOG_GATE = 4  # guard: unbounded, gates put pages with next to no evidence first on thin logs
BATCH_SIZE = 64  # chosen
EPOCHS = 6  # chosen: passes over the samples, unless that takes more batches than these
MAX_BATCHES = {"next": 8_000, "related": 4_000, "cold_start": 1_200, "return": 1_200}  # limit
LEARNING_RATE, WEIGHT_DECAY = 0.016, 0.05  # chosen: of AdamW (Loshchilov and Hutter 2019)
MEAN_RATE, SQUARE_RATE = 0.1, 0.01  # 1 - beta1, as is usual for Adam, and 1 - beta2, chosen
WARM_UP_STEPS, FINAL_RATE = 20, 0.02  # chosen: the rate then falls linearly, to this share of it
