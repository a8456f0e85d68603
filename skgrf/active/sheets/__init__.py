"""A batch's round trip through a spreadsheet."""

from skgrf.active.sheets._answers import read_sheet
from skgrf.active.sheets._files import read_file
from skgrf.active.sheets._writing import make_sheet
