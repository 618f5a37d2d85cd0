"""The numbers that shape blend, apart from those in the rows of the feature table.

Each is marked with its origin:

chosen  A modelling choice, made while blend was developed on a validation split of the training
        sessions of NASA, Wikispeedia and Diginetica. Few other values were tried, so it is
        known to work and not known to be best.
tuned   The best of a few values, on a validation split of Diginetica's training sessions.
limit   Bounds time or memory.
guard   Avoids a division by zero, the logarithm of zero, or an outlier.

Throughout, a count is divided by its total plus one, so that a rate from few sessions claims less.
All of these values are in a stored blend's signature, so changing one makes it be learned again.
"""

REVISION = 2  # raise it when a statistic or a feature keeps its name and is computed differently

# Sessions
CO_VISIT_WINDOW = 10  # limit: pages up to this many steps apart count as viewed together
RECENCY_SCALE = 0.15  # chosen: a view's weight falls to 1/e over this share of the sessions
SIGNIFICANCE_OFFSET = 0.5  # chosen: added to significance where it weights a view

# Page statistics
POPULAR_CANDIDATES = 20  # chosen: the most popular pages are candidates for every visit
POPULARITY_PSEUDOCOUNT = 0.01  # guard: sessions credited to a page that has none
TREND_PSEUDOCOUNT = 0.2  # chosen: pseudo-count of recent sessions
SHORT_TREND_POWER = 5  # chosen: the short trend is this many times quicker to forget
ENTRY_PSEUDOCOUNT = 0.3  # chosen: the rate for a page with no sessions
CONTINUE_PSEUDOCOUNT = 0.5  # chosen: likewise
SIGNIFICANCE_PSEUDOCOUNT = 0.5  # chosen: likewise
RETURN_PSEUDOCOUNT = 5  # chosen: views credited to a page at the whole site's rate of return
PROFILE_FLOOR = 1e-3  # guard: no single page rules a profile out

# Page pairs
MIN_PAIRS, MAX_PAIRS = 12, 100  # limit: targets kept for a page; more for one that is viewed more
TOTAL_PAIRS = 3_000_000  # limit: in all, which binds only on a site of over 30,000 pages
KEEP_FORWARD, KEEP_BACKWARD, KEEP_EASE = 10, 7, 3  # chosen: weights in choosing the targets to keep
TWO_HOP_FANOUT = 12  # limit: a page's strongest transitions, through which two hops are taken
SECOND_URL_WEIGHT = 0.35  # chosen: of the next URL but one in natural order, against 1 for the next
SHORT_RECENCY_POWER = 0.3  # chosen: softens the recency of co-visits in short sessions
EASE_PAGES = 2_000  # limit: EASE is dense, so it covers only the most viewed pages
EASE_MIN_SESSIONS = 3  # chosen: of a page that it covers
EASE_PENALTY = 3  # chosen
EASE_LENGTH_POWER = 0.75  # chosen: a session of n pages weighs (2 / n) to this power
EASE_MIN_WEIGHT = 1e-4  # limit: smaller weights are dropped
KEEP_WALK = 1  # chosen: as KEEP_FORWARD
PAIR_DEMAND_POWER = 0.25  # chosen: a page's share of TOTAL_PAIRS goes by its sessions to this power
WALK_FANOUT = 20  # tuned: the strongest steps from a page
WALK_RECENCY_POWER = 0.2  # tuned: softens the recency of a co-visit
WALK_COUNT_POWER = 0.7  # tuned: of the weighted co-visits, in the chance of a step
WALK_RARITY_POWER = 0.4  # tuned: that chance is divided by the target's sessions to this power

# Content
SIMILAR_PAGES = 40  # chosen: the nearest pages that a page borrows from
TOTAL_CONTENT_PAIRS = 500_000  # limit: in equal parts for the pages, and at most MAX_PAIRS each
BORROWED_TRANSITIONS = 30  # limit: the strongest of each of the nearest pages
BORROWED_CAP = 30  # chosen: transitions after which a page is trusted fully
FOLLOW_PSEUDOCOUNT = 0.05  # chosen: the rate for a page that nothing with usage links to
LINK_DECAY = 0.4  # chosen: the nth link or mention in a text weighs n to minus this power
MENU_LINK_WEIGHT = 0.1  # chosen: of a link outside the main content
KEEP_CONTENT = (0.003, 1, 0.03, 1, 0.02, 1, 0.003, 0.03)  # chosen: as KEEP_FORWARD, by ContentStat

# Trigrams
TRIGRAM_CONTEXTS = 200_000  # limit: the commonest pairs of previous pages are kept
TRIGRAM_TARGETS = 20  # limit: for each
TRIGRAM_RECENCY_POWER = 0.7  # chosen

# Page attributes
MAX_CONCEPTS, MAX_WORDS = (
    4,
    4,
)  # limit: how many of a page's rarest concepts, and URL words, are used
ADJACENT_URLS = 4  # limit: candidates on each side of a new URL in natural order
ADJACENT_DECAY = 1.5  # chosen: the nth of them weighs n to minus this power
ATTRIBUTE_TARGETS = 60  # limit: kept for an attribute
ATTRIBUTE_TARGETS_PER_PAGE = 15  # limit: and no more than this many for each page that has it
KEEP_ATTRIBUTE_BACKWARD = 0.3  # chosen: weight in choosing those targets
MEMBER_PSEUDOCOUNT = 0.5  # chosen: sessions credited to each page of an attribute
MEMBER_RECENCY_POWER = 0.5  # chosen: softens the recency of those pages' sessions
BREADTH_CAP = 3  # chosen: transitions after which a page counts fully towards breadth
RARITY_PSEUDOCOUNT = 0.5  # guard: pages credited to an attribute in its inverse page frequency
LEVEL_DECAY = 0.2  # chosen: a page's closeness to a concept, for each level between them

# Lookups
PAIRS_BY_POSITION = (100, 70, 50, 40, 30, 30, 30, 30)  # limit: pairs read, last page first
POSITION_DECAY = 0.7  # chosen: for `next`, the weight of each step back in the visit
RELATED_PAGES = 16  # limit: the latest pages of a visit that `related` reads
RELATED_PAIRS = 400  # limit: read in all, in equal parts for those pages
CONTENT_BY_POSITION = (60, 20)  # limit: read by content, last page first
RELATED_CONTENT = 100  # limit: read by content in all, as RELATED_PAIRS
RETURN_PAGES = 16  # limit: the latest pages of a visit that a return may be to
ATTRIBUTE_READS = (45, 12, 8)  # limit: read for a known page's two rarest concepts, and rarest word
ENTRY_SUPPORT, EXIT_SUPPORT = (
    0.1,
    0.1,
)  # chosen: how far entering or leaving explains a page's place
PREDECESSOR_FLOOR, SUCCESSOR_FLOOR = 0.01, 0.012  # chosen: the least that a page is explained

# Training samples
FOLDS = 5  # chosen: a fold is at most 1 / FOLDS of the sessions
QUICK_FOLDS = 2  # limit: with the option `quick`
HELD_OUT_SESSIONS = 10_000  # limit: in all folds together
QUERIES_PER_PAGE, MIN_QUERIES, MAX_QUERIES = 20, 24_000, 48_000  # limit: for each task
QUERY_VIEWS = 40  # limit: the first views of a session that queries are made from
HIDDEN_PAGES = 3  # limit: `related` queries from each session
MIN_SAMPLED, MAX_SAMPLED = 16, 40  # limit: candidates of each query
SAMPLED_PER_ROOT = 0.2  # chosen: between those, this times the square root of the pages
RETURN_QUERIES, SAMPLED_RETURNS = 0.5, 10  # limit: a share of the queries, and their candidates
SAMPLING_FLOOR = 0.02  # chosen: so that unlikely candidates are sampled too, and seen to be wrong
COLD_PARTS = 10  # chosen: one page in this many is treated as new in a round
COLD_TEST_PARTS = 3  # chosen: and one session in this many gives the queries
COLD_PAGES, COLD_ROUNDS = 3_000, 20  # limit: rounds go on until either is reached
COLD_SESSIONS = 60_000  # limit: the latest ones are used
COLD_DESCRIBED = 0.8  # chosen: the share of listed new pages whose content is taken to be known
COLD_QUERIES_PER_PAGE = 12  # chosen: so that popular pages do not dominate

# The network
LOG_OFFSET = 1e-3  # guard: its inputs are log(feature + this)
SCALE_FLOOR = 0.3  # guard: added to an input's standard deviation in standardising it
SCALE_QUERIES = 1_000  # limit: from which means and deviations are estimated
HIDDEN_UNITS = 32  # chosen
MAX_LOG_GATE = 4  # guard: unbounded, gates put pages with next to no evidence first on thin logs
BATCH_SIZE = 64  # chosen
EPOCHS = {"next": 5, "related": 7, "cold_start": 12, "return": 4}  # chosen
LEARNING_RATE, WEIGHT_DECAY = 0.008, 0.05  # chosen: of AdamW (Loshchilov and Hutter 2019)
MEAN_RATE, SQUARE_RATE = 0.1, 0.01  # 1 - beta1, as is usual for Adam, and 1 - beta2, chosen
WARM_UP_STEPS, FINAL_RATE = 20, 0.02  # chosen: the rate then falls linearly, to this share of it
