"""Which row is which: across restarts, in a sheet, and among the items shown."""

from skgrf.active.identity._digests import DIGEST, Place, have_moved
from skgrf.active.identity._fingerprint import has_other_links, row_key
from skgrf.active.identity._ids import RowsById, canonical
from skgrf.active.identity._items import item_getter, positions_of
from skgrf.active.identity._pool import PoolIdentity, is_default, sample_rows
