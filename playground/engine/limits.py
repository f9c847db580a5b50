"""The playground's limits, its models, and the other values that the engine and the view share.

Each name in capitals reaches TypeScript under the same name, in the file that
playground/assemble/limits.py writes. The table in docs/playground.md reads its figures here too.
"""

# A problem that has controls. Rejection is not counted among the actions.
MOST_CLASSES = 6
MOST_ACTIONS = 12
MOST_OUTCOMES = 24
MOST_CUTS = 200
FEWEST_SAMPLES = 2
MOST_SAMPLES = 5000

# The reader's tables.
MOST_FILES = 3
MOST_COLUMNS = 2000
MOST_CELLS = 25_000_000
MOST_TABLE_CLASSES = 200
MOST_HELD_OUT = 0.5
MOST_COVARIANCE_ENTRIES = 25_000_000
MOST_POSTERIORS = 20

# What is drawn and printed.
MOST_DRAWN_ROWS = 1500
MOST_DRAWN_FEATURES = 800
MOST_STEMS = 1000
MOST_CURVE_POINTS = 60_000
MOST_CHARACTERS = 50_000

# Files and links. A megabyte is a million bytes.
MOST_FILE_MEGABYTES = 50
MOST_SCENE_MEGABYTES = 2
MOST_LINK_CHARACTERS = 100_000

# The kinds of column that each model reads.
MODELS = {
    "AutoClassifier": ("number", "name", "text"),
    "LDA": ("number",),
    "QDA": ("number",),
    "RDA": ("number",),
    "GaussianNB": ("number",),
    "NaiveBayes": ("number", "name", "text"),
    "TextClassifier": ("text",),
}
DEFAULT_MODEL = "AutoClassifier"
# What can be shown beneath the answer. A scene that names none shows the first.
PANELS = ("regions", "checks", "row", "models")

# The title of each table that needs no file.
SOURCES = {"iris": "Iris", "wine": "Wine", "points": "Clicked points"}
# The classes of clicked points, and the ends of the two axes on which they are placed.
PENS = ("A", "B", "C")
CANVAS = ((0.0, 12.0), (0.0, 10.0))
# The file through which code in the Python view reads the reader's rows.
ROWS_FILE = "your-rows.json"
# The same for a fitted model that was opened, which may hold rows.
MODEL_FILE = "your-model.json"

# The columns that a file of decisions adds: these, and one for each class, whose name goes in the
# braces. A name that the table already has gets the suffix, as often as it needs to.
DECISION_COLUMNS = ("decision", "risk", "use")
POSTERIOR_COLUMN = "P({})"
ADDED_SUFFIX = " (bayesdoc)"
# What the column "use" says of a row.
USES = ("held out", "fitted", "no label")

# A plane's width over its height.
ASPECT = 1.2
# The decision table shows its probabilities as counts out of this many.
CASES = 10_000

SCENE_FORMAT = "bayesdoc-scene"
SCENE_VERSION = 1
