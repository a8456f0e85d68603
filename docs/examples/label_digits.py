"""Label scikit-learn's digits from zero labels, with chosen and with random picks."""

import numpy as np
from sklearn.datasets import load_digits

from skgrf import ActiveLearner, RandomQuery, SigmaOptimalQuery

X, y = load_digits(return_X_y=True)
BUDGETS = (10, 20, 50)


def oracle(rows):
    """Stand in for the person who labels."""
    return y[rows]


def accuracies(strategy, seed=None):
    """Return the accuracy on the unlabelled images at each budget."""
    learner = ActiveLearner(strategy=strategy, random_state=seed).fit(X)
    results = []
    for budget in BUDGETS:
        learner.run(
            oracle, budget - len(learner.labeled_), batch_size=10, progress=False
        )
        rest = np.delete(np.arange(len(X)), learner.labeled_)
        results.append(learner.score(X[rest], y[rest]))
    return results


print(f"Labelling {len(X):,} digits.", flush=True)
sigma = accuracies(SigmaOptimalQuery())
random = np.mean([accuracies(RandomQuery(), seed) for seed in range(5)], axis=0)

print("labels  Sigma-optimal  random (mean of 5)")
for budget, chosen, drawn in zip(BUDGETS, sigma, random, strict=True):
    print(f"{budget:6}  {chosen:13.1%}  {drawn:6.1%}")
