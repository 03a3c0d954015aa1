"""One classifier, fitted to labelled clusters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lowcount import learn
from lowcount.core.arrays import Ints
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.learn import Epoch, Model, Schedule
from lowcount.tritium.classifiers.scoring import Scorer, model_inputs
from lowcount.tritium.classifiers.trained import Details, allowed_ranges, model_kind
from lowcount.tritium.clustering import THRESHOLD_SIGMAS, Clusters
from lowcount.tritium.sensitivity import best_cut
from lowcount.tritium.training import networks
from lowcount.tritium.training.examples import Split
from lowcount.tritium.training.recipes import BdtRecipe, Recipe

_PATIENCE, _TOLERANCE = 20, 1e-4  # arXiv:2508.00532, section IV-C


@dataclass(frozen=True, eq=False)
class Fitted:
    """A classifier that can score at once, and be exported when it is to be kept."""

    scorer: Scorer
    recipe: Recipe
    parameters: int
    """Weights, or the nodes of all trees."""
    history: tuple[Epoch, ...]
    export: Callable[[], bytes]

    def model(self, split: Split, **training: Any) -> Model:
        """The model file's content. The keywords are kept in it as a record."""
        response = split.conditions.response
        details = Details(
            origin=split.origin,
            widths=response.widths,
            noise_e=response.noise_e,
            pair_energy_ev=response.pair_energy_ev,
            features=tuple(self.scorer.features),
            parameters=self.parameters,
            recipe=self.recipe.model_dump(mode="json"),
            training={"tritium": len(split.training.tritium), "background": len(split.training.background), **training},
        )
        return Model.of(
            self.export(),
            kind=model_kind(self.scorer.name),
            conditions=allowed_ranges(response),
            settings=details.model_dump(mode="json"),
            history=self.history,
        )


def fit_classifier(
    name: str,
    recipe: Recipe,
    split: Split,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Fitted:
    """Train on the training part. A network is kept as of the epoch with the lowest MDA on the validation part."""
    sides = [split.training.tritium] if name == "vae" else [split.training.tritium, split.training.background]
    parts = [side.clusters[side.asked] for side in sides]
    clusters = Clusters.join(parts)
    is_tritium = (np.arange(len(clusters)) < len(parts[0])).astype(np.float32)
    del parts
    if isinstance(recipe, BdtRecipe):
        with threadpool_limits(workers):
            return _fit_trees(recipe, clusters, is_tritium, seed)

    options = recipe.model_dump(exclude=set(Schedule.model_fields))
    if name == "pfn":
        options["threshold_e"] = THRESHOLD_SIGMAS * split.conditions.response.noise_e
    stamps, noise = clusters.stamps_in_sigmas, clusters.noise[:, None, None]

    def batch(rows: Ints, _: np.random.Generator) -> tuple[Any, Any]:
        return stamps[rows] * noise[rows], is_tritium[rows]

    def scorer(network: Any) -> Scorer:
        return Scorer(name, partial(learn.predict, network))

    task = learn.Task(
        examples=len(clusters),
        batch=batch,
        loss=lambda network, *tensors: network.loss(*tensors),
        validate=lambda network: best_cut(split.validation.scores(scorer(network))).mda,
        name=str(options),
    )
    build = partial({"cnn": networks.Cnn, "pfn": networks.Pfn, "vae": networks.Vae}[name], **options)
    network, history = learn.fit(
        build, task, recipe, seed=seed, checkpoint=checkpoint, workers=workers, progress=progress
    )
    parameters = sum(weights.numel() for weights in network.parameters())
    return Fitted(
        scorer(network), recipe, parameters, history, partial(learn.network_graph, network, clusters[:4].stamps)
    )


def _fit_trees(recipe: BdtRecipe, clusters: Clusters, is_tritium: Any, seed: int) -> Fitted:
    from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

    inputs, labels = model_inputs(clusters, recipe.features), is_tritium.astype(np.int64)
    shared = {"max_depth": recipe.depth, "learning_rate": recipe.learning_rate, "random_state": seed % 2**32}
    if recipe.binned:
        trees = HistGradientBoostingClassifier(max_iter=recipe.trees, early_stopping=False, **shared).fit(
            inputs, labels
        )
        nodes = sum(len(tree.nodes) for (tree,) in trees._predictors)
    else:
        trees = GradientBoostingClassifier(
            n_estimators=recipe.trees, n_iter_no_change=_PATIENCE, tol=_TOLERANCE, **shared
        )
        nodes = sum(tree.tree_.node_count for (tree,) in trees.fit(inputs, labels).estimators_)

    def run(rows: Any) -> tuple[Any, Any]:
        probabilities = trees.predict_proba(rows)
        return probabilities.argmax(axis=1), probabilities

    return Fitted(Scorer("bdt", run, recipe.features), recipe, nodes, (), partial(learn.trees_graph, trees, inputs[:2]))
