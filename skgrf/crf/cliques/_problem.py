"""Setting up the training problem of some examples, and reading off its solution."""

import numpy as np

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints
from skgrf.crf._model import Model, Term, count_edge_features
from skgrf.crf._settings import DEFAULT_ALPHA, Plan, Settings
from skgrf.crf.cliques._basis import Basis
from skgrf.crf.cliques._penalty import choose_alpha
from skgrf.crf.cliques._risk import EDGE, VERTEX, Risk
from skgrf.crf.cliques._training import Trainer, largest_pool
from skgrf.crf.inputs._batch import UNDIRECTED, Batch
from skgrf.crf.inputs._targets import Targets
from skgrf.crf.kernels._gram import FeatureGram, Gram, LinearGram
from skgrf.crf.kernels._spec import edge_feature_scale
from skgrf.inference import Structure

# The automatic budget: 1,000 cliques, or as many as 2 GB hold, but at least 100.
_AUTO_CLIQUES, _AUTO_BYTES, _AUTO_FEWEST = 1000, 2e9, 100
# Below this many kernel values, double precision costs nothing worth saving.
_SINGLE_ENTRIES = 2**21
_SINGLE_TOL = 1e-6


class Problem:
    """The risk of the examples that have a label, and a trainer for it.

    The other examples add nothing to the likelihood. They shape the kernel alone.
    """

    def __init__(
        self,
        batch: Batch,
        targets: Targets,
        settings: Settings,
        rng: np.random.RandomState,
    ) -> None:
        classes, labels, constraints, weights, shares = targets
        n_labels = len(classes)
        self.batch, self.edge_scale = batch, 1.0
        self.n_labelled = int(np.sum(labels >= 0))
        has_label = np.logical_or.reduceat(labels >= 0, batch.structure.offsets[:-1])
        structure, self._vertices, self._edges = batch.structure.select(has_label)
        grams = self._grams(settings, shares)
        plan, dtype = self._plan(grams, n_labels, settings.plan)
        symmetric = batch.kind == UNDIRECTED

        capacity = min(plan.budget, len(self._vertices))
        bases = [Basis(grams[VERTEX], capacity, dtype, float(settings.fit_intercept))]
        if len(grams) > EDGE:
            capacity = min(plan.budget, len(self._edges)) * (1 + symmetric)
            bases.append(Basis(grams[EDGE], capacity, dtype))
        elif len(self._edges):
            bases.append(Basis(None))
        self.risk = Risk(
            structure,
            labels[self._vertices],
            n_labels,
            bases,
            settings.alpha or DEFAULT_ALPHA,
            symmetric,
            settings.propagation,
            constraints,
            None if weights is None else weights[has_label],
        )
        gram = grams[VERTEX]
        is_plain = len(grams) == 1 and not symmetric and _are_chains(structure)
        if not settings.alpha and is_plain and isinstance(gram, FeatureGram):
            constant = float(settings.fit_intercept)
            self.risk.alpha = choose_alpha(self.risk, gram, constant)
        self.trainer = Trainer(self.risk, plan, rng)

    def model(self, weights: list[Floats]) -> Model:
        """Return the fitted function, which keeps nothing else of the training set."""
        terms = [self._dual_term(term, each) for term, each in enumerate(weights)]
        size = self.risk.n_labels**2
        terms.append(Term(np.zeros(size), np.zeros((0, size))))
        return Model(
            terms[VERTEX],
            terms[EDGE],
            self.batch.kind,
            count_edge_features(self.batch),
            self.edge_scale,
            self.n_labelled,
        )

    def coef(self, model: Model) -> Floats | None:
        """Return the weights of the features, if the kernel is linear."""
        basis = self.risk.bases[VERTEX]
        if not isinstance(basis.gram, LinearGram):
            return None
        return basis.gram.primal(basis.centres, model.vertex.coef)

    def vertex_cliques(self) -> Ints:
        """Return the example and position of each vertex centre."""
        return self._locate(self._vertices[self.risk.bases[VERTEX].centres, None])

    def edge_cliques(self) -> Ints:
        """Return the example and both positions of each edge centre."""
        edges = self.batch.structure.edges[self._edges]
        if not len(edges):
            return np.empty((0, 3), dtype=np.int64)
        centres = self.risk.bases[EDGE].centres
        return self._locate(np.vstack([edges, edges[:, ::-1]])[centres])

    def _dual_term(self, term: int, weights: Floats) -> Term:
        """Rewrite weights of the orthonormal basis as weights of the kernels."""
        basis = self.risk.bases[term]
        constant, coef = weights[0] * basis.features[0, 0], basis.dual_coef(weights[1:])
        if basis.gram is None or not len(coef):
            return Term(constant, coef)
        inputs = basis.gram.inputs[self.trainer.selected(term)]
        return Term(constant, coef, basis.gram.expansion(basis.centres, coef), inputs)

    def _locate(self, cliques: Ints) -> Ints:
        structure = self.batch.structure
        example = structure.vertex_example[cliques[:, :1]]
        positions = cliques - structure.offsets[example]
        return np.hstack([self.batch.numbers[example], positions])

    def _grams(self, settings: Settings, shares: Floats | None) -> list[Gram]:
        batch, spec, edges = self.batch, settings.edge_kernel, self._edges
        grams = [
            settings.kernel.bind(
                batch.features, self._vertices, settings.fit_intercept, shares
            )
        ]
        if spec is not None and len(edges):
            if batch.edge_features is not None and spec.gamma == "scale":
                self.edge_scale = edge_feature_scale(
                    batch.features, batch.edge_features
                )
            if batch.kind == UNDIRECTED:
                edges = np.concatenate([edges, edges + len(batch.structure.edges)])
            grams.append(spec.bind(batch.edge_inputs(self.edge_scale), edges))
        return grams

    def _plan(self, grams: list[Gram], n_labels: int, plan: Plan) -> tuple[Plan, type]:
        """Settle the budget and the precision; refuse what would not fit in memory."""
        counts = [len(self._vertices), len(self._edges)][: len(grams)]
        rows = [gram.inputs.shape[0] for gram in grams]
        # An undirected edge has two rows and gives two centres.
        entries = max(n * n // count for n, count in zip(rows, counts, strict=True))
        budget = sum(counts) if plan.selection == "all" else plan.budget
        budget = min(budget or _AUTO_CLIQUES, sum(counts))
        is_single = (
            all(gram.allows_single for gram in grams)
            and entries * budget > _SINGLE_ENTRIES
            and plan.tol >= _SINGLE_TOL
        )
        per_clique = entries * (4 if is_single else 8)
        if not plan.budget and plan.selection != "all":
            budget = min(budget, max(int(_AUTO_BYTES / per_clique), _AUTO_FEWEST))
        plan = plan._replace(budget=budget)

        outputs = np.array([n_labels, n_labels**2][: len(grams)], dtype=float)
        side = budget + largest_pool(plan, max(counts))
        require_memory(
            # In turn: the basis, the candidates' kernel matrices, the marginals and
            # residuals, and the history of L-BFGS.
            float(per_clique) * budget
            + 24.0 * side**2
            + 80.0 * (outputs @ rows)
            + 300.0 * outputs[-1] * budget,
            f"Fitting {budget:,} cliques to {counts[0]:,} positions",
            'Lower max_cliques or n_candidates, and avoid selection="all"; with many '
            "classes, use edge_kernel=None.",
        )
        return plan, np.float32 if is_single else np.float64


def _are_chains(structure: Structure) -> bool:
    """Tell whether there are edges, and just those from each vertex to the next."""
    links = Structure.chains(np.diff(structure.offsets)).edges
    return bool(len(links)) and np.array_equal(links, structure.edges)
