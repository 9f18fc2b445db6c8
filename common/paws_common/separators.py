"""Which character separates the cells of a CSV file."""

import csv
import io
from collections import Counter
from itertools import islice

from paws_common.text import MOST_TEXT_BYTES

# The comma comes last and so loses a tie: it also stands inside numbers and names.
SEPARATORS = "\t;|,"
ROWS_SAMPLED = 200
SAMPLE_CHARACTERS = 500_000

csv.field_size_limit(2 * MOST_TEXT_BYTES)


def separator_of(text: str) -> str:
    """The one under which most rows have the same number of cells. A comma where none stands out."""
    sample = text[:SAMPLE_CHARACTERS]

    def rows_that_agree(separator: str) -> int:
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(cells) for cells in islice(reader, ROWS_SAMPLED) if len(cells) > 1)
        return max(widths.values(), default=0)

    best = max(SEPARATORS, key=rows_that_agree)
    return best if rows_that_agree(best) >= (2 if "\n" in sample.strip() else 1) else ","
