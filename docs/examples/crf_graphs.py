"""Find discs in noisy images, each of which is a grid graph."""

from dataclasses import replace

import numpy as np

from skgrf import GraphExample, KernelCRF

SIDE = 12
rng = np.random.default_rng(0)
pixel = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
edges = np.vstack(
    [
        np.column_stack([pixel[:, :-1].ravel(), pixel[:, 1:].ravel()]),  # across
        np.column_stack([pixel[:-1].ravel(), pixel[1:].ravel()]),  # down
    ]
)


def image():
    """Return a graph with one feature a pixel, and each pixel's label."""
    offsets = np.column_stack(np.divmod(pixel.ravel(), SIDE)) - rng.uniform(3, 8, 2)
    inside = np.linalg.norm(offsets, axis=1) < 4
    brightness = rng.normal(inside, 0.7)
    return GraphExample(brightness[:, None], edges), np.where(inside, "disc", "ground")


X, y = zip(*(image() for _ in range(40)), strict=True)
crf = KernelCRF(max_cliques=20, random_state=0)

apart = [replace(example, edges=[]) for example in X]
print(f"pixels alone: {crf.fit(apart[:20], y[:20]).score(apart[20:], y[20:]):.1%}")
print(f"with edges:   {crf.fit(X[:20], y[:20]).score(X[20:], y[20:]):.1%}")

for row in crf.predict(X[-1:])[0].reshape(SIDE, SIDE):
    print("".join(np.where(row == "disc", "##", " .")))
