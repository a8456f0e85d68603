"""How a certification of accuracy is scored."""

import numpy as np

from skgrf import ActiveLearner

ACCURACY, CONFIDENCE, BATCH = 0.95, 0.9, 25
# Those with at least 2,000 rows.
POOLS = (
    *("adult", "banking77", "chess", "letter", "magic", "mnist", "page_blocks"),
    *(
        "penbased",
        "satimage",
        "sms_spam",
        "spambase",
        "splice",
        "subjectivity",
        "trec6",
    ),
)


def certify(learner: ActiveLearner, y: np.ndarray) -> dict[str, float]:
    """Finish a job, and return its "cost" and more, as shares of the pool."""
    job = learner.certify(accuracy=ACCURACY, confidence=CONFIDENCE)
    job.run(y.__getitem__, batch_size=BATCH, progress=False)
    progress, n_labeled = job.progress(), len(learner.labeled_)
    halfway = progress["n_labeled"].searchsorted(n_labeled / 2)
    forecast = progress["n_labeled"][halfway] + progress["expected_remaining"][halfway]
    accuracy = np.mean(job.results()["label"] == y)
    return {
        "cost": n_labeled / len(y),
        "accuracy": accuracy,
        "broken": accuracy < ACCURACY,
        "forecast's error": abs(forecast - n_labeled) / len(y),
    }
