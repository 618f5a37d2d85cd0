"""Lines to requests, linked to their referrers; and the history that a model stores."""
