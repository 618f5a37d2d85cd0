from .tally import REASONS as REASONS
