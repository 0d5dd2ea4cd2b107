"""How much one upload of predictions may hold."""

from evaluator.byte_sizes import MEGABYTE

MAX_UNPACKED_BYTES = 256 * MEGABYTE
MAX_FILES = 100_000
MAX_DETECTIONS = 3_000_000
MAX_DISTINCT_NAMES = 500_000
"""Of images or of classes."""
MAX_ENTRY_BYTES = 4 * MEGABYTE
"""One entry of a JSON list, or one line of text."""

# YAML is read whole, and some twenty times slower than JSON.
MAX_YAML_BYTES = 64 * MEGABYTE
MAX_YAML_SEPARATORS = 6_000_000
"""Lines, commas and opening brackets, which can be counted before anything is parsed."""
MAX_YAML_COLLECTIONS = 2_500_000
