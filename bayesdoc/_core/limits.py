"""Every limit that a user can meet. docs/reference/limits.md reads its figures from here."""

# Sizes past which a call is refused.
MOST_MATRIX_CELLS = 1 << 29  # 4 GiB for each copy of the covariances
MOST_COUNT_CELLS = 1 << 28  # 2 GiB for each copy of a table of classes by features
MOST_ZERO_ONE_CLASSES = 20_000  # the table then takes 3 GiB
MOST_EM_FEATURES = 2000  # every round factorises dense matrices
MOST_FOLDS = 100
MOST_RELIABILITY_BINS = 100
MOST_BOUNDED_PRIORS = 50  # each end of each interval takes a few more fits
MOST_SAMPLES = 10**9
MOST_SORTED_SAMPLES = 10**7  # these are all held at once
MOST_REJECT_COSTS = 10_000
MOST_INTERVALS = 200_000
MOST_SCAN_CELLS = 1 << 16
MOST_ELLIPSE_POINTS = 1_000_000
MOST_DRAWN_LEVELS = 10_000
MOST_GRID_CELLS = 1 << 26

# Magnitudes past which float64 would overflow, or lose the answer.
WIDEST_RANGE = 1e140  # of a feature, and its reciprocal: squares are summed over rows
LARGEST_WEIGHT = 1e20
LARGEST_LOSS = 1e300  # or gain, so that sums and differences of risks stay finite
LARGEST_ALPHA = 1e100
BELIEF_COUNTS = (1e-6, 1e12)
FARTHEST_FROM_MEDIAN = 1e100  # in logistic regression, as a multiple of the column's spread
FARTHEST_FOR_REGIONS = 1e150  # standard deviations between two classes
FARTHEST_FOR_BOUNDS = 1e70  # the same, or the ratio of their variances
FARTHEST_FOR_SAMPLING = 1e12  # standard deviations from zero: further out, floats are too sparse

# Saved models.
MOST_JSON_BYTES = 1 << 28
DEEPEST_JSON = 64
MOST_JSON_CLASSES = 100_000
MOST_JSON_OUTCOMES = 1 << 25  # classes times named outcomes
MOST_JSON_REJECTS = 100  # that `with_reject` adds to a loss with no names; each copies the table

# Sizes past which another method takes over, or a picture leaves something out.
MOST_SLICED_GAUSSIANS = 32
MOST_SLICED_PIECES = 4000
MOST_OUTCOMES = 1 << 22
MOST_FOREIGN_LEVELS = 1 << 20
MOST_WEIGHT_PRODUCTS = 1 << 22  # of one class's weight with another's, under each action
MOST_NEWTON_CLASSES = 2000  # in estimate_priors, where each step solves a K × K system
MOST_COLUMN_CELLS = 1024  # in OneParentBayes, where a column's commonest names are kept
MOST_PARENT_CELLS = 64  # a missing parent is summed over them all
MOST_PAIRS = 1 << 21  # 16 MiB for each copy of the table of pairs
FITTED_DOF = (0.5, 1e6)
MOST_NAMED_REGIONS = 40
MOST_IN_LEGEND = 12
