"""Tag chains of which only some positions are labelled."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import KernelCRF, PositionTransformer, position_scorer
from skgrf.datasets import make_mixture_hmm

X, y = make_mixture_hmm(120, random_state=0)  # lists of (20, 2) and (20,) arrays
X_train, X_test, y_test = X[:60], X[60:], y[60:]
# Only every other position has a label. The rest are summed out.
y_train = [np.where(np.arange(20) % 2, -1, labels) for labels in y[:60]]

search = GridSearchCV(
    make_pipeline(PositionTransformer(StandardScaler()), KernelCRF(random_state=0)),
    {"kernelcrf__gamma": [0.01, 0.5]},
    scoring=position_scorer("f1_macro"),
    cv=3,
).fit(X_train, y_train)
accuracy = search.best_estimator_.score(X_test, y_test)
print(f"accuracy with {search.best_params_}: {accuracy:.1%}")

scaler, crf = search.best_estimator_
chain = scaler.transform([X_test[0][:6]])
print("marginals:", crf.predict_proba(chain)[0].round(2), sep="\n")

(labellings,), (log_probabilities,) = crf.predict_n_best(chain, 3)
for labels, log_probability in zip(labellings, log_probabilities, strict=True):
    print(labels, f"{np.exp(log_probability):.3f}")

print("with the last label held at 0:", crf.predict(chain, known=[[None] * 5 + [0]])[0])
