"""Print the accuracy of TF-IDF on words and on characters, in three languages.

The texts are the messages of GNU programs, as their translators wrote them, and a
message's class is its program.
"""

import argparse
import gettext
import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skgrf import ActiveLearner, StackedGRFClassifier
from skgrf.exceptions import PoorGraphWarning

PROGRAMS = "bash", "binutils", "coreutils", "gnupg2", "wget"
N_EACH, N_LABELS = 200, 100
RECIPES = {"words": {}, "characters": {"analyzer": "char_wb", "ngram_range": (1, 3)}}


def messages(folder: Path, language: str) -> list[str]:
    """Return `N_EACH` messages of each program. "en" gives those that "ja" has."""
    texts, rng = [], np.random.default_rng(0)
    for program in PROGRAMS:
        catalog = gettext.translation(program, folder, [language.replace("en", "ja")])
        pairs = catalog._catalog.items()
        found = {
            key if language == "en" else text
            for key, text in pairs
            if key and isinstance(key, str)
        }
        texts.extend(rng.choice(sorted(found), N_EACH, replace=False).tolist())
    return texts


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locale", type=Path, help="such as /usr/share/locale")
    folder, y = parser.parse_args().locale, np.arange(len(PROGRAMS)).repeat(N_EACH)
    for language in "en", "zh_CN", "ja":
        texts = messages(folder, language)
        for name, options in RECIPES.items():
            model = make_pipeline(TfidfVectorizer(**options), StackedGRFClassifier())
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                learner = ActiveLearner(model, random_state=0).fit(texts)
                is_warned = any(each.category is PoorGraphWarning for each in caught)
                learner.run(y.__getitem__, N_LABELS, batch_size=20, progress=False)
                is_right = np.delete(learner.predict(texts) == y, learner.labeled_)
            print(language, name, f"{100 * is_right.mean():.1f}", "warned" * is_warned)


if __name__ == "__main__":
    main()
