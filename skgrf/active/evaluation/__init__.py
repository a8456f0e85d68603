"""How good the predictions and the labels are."""

from skgrf.active.evaluation._audit import Audit, audits_of, start_audit
from skgrf.active.evaluation._reasons import can_explain, explain_row, labels_behind
from skgrf.active.evaluation._scope import require_one_class_a_row, require_whole_rows
from skgrf.active.evaluation._suspects import rank_suspects
