"""Choose the settings that the dissertation leaves open, for the pattern that it describes.

Its first super-feature is in every patch, the others are sparse, their windows slide, and the
copies keep the surface (sections 4.2 and 6.3). Only validation scenes are used, and no classifier
is trained, so neither our accuracy nor the published one has any say. It takes 10 CPU minutes.
"""

from itertools import product

import numpy as np
import pandas as pd

from geon_lab.experiments.dissertation.patch_data import PatchData
from geon_lab.experiments.dissertation.patch_trials import side_by_side, training_patches
from geon_lab.experiments.dissertation.super_features import ACTIVE_FIT, best_windows, shift_test
from geon_lab.primitives.patches import extract_patches
from geon_lab.primitives.published import published_stages

SEEDS = (200, 201, 202, 203)  # no lesson reports on these
NAMES = ["relief", "sparsity_weight", "weight_decay", "rho"]
CANDIDATES = [
    *product([None], [0.002, 0.03], [0.001], [0.01]),
    *product([0.1], [0.002, 0.01, 0.03, 0.1], [0.001, 0.003], [0.01]),
    (0.1, 0.03, 0.01, 0.01),
    *product([0.1], [0.03], [0.003], [0.003, 0.03]),
]
# On every seed. The lower limit on the sparse features keeps out those that have died.
PATTERN = "exempt >= 0.95 and quietest >= 0.1 and busiest <= 0.5 and follows >= 2 * stays"


def measure(run: tuple) -> dict[str, float]:
    """Train one autoencoder, and describe it on validation scenes."""
    (relief, *settings), seed = run
    data = PatchData(n_training_scenes=60, n_test_scenes=15, relief=relief)
    stages = published_stages()
    stage, network, images = stages["patches"], stages["features"], data.validation(seed)
    network.set_params(**dict(zip(NAMES[1:], settings, strict=True)), random_state=seed)
    network.fit(training_patches(data.training(seed), stage))

    patches = training_patches(images, stage)
    active = np.mean(best_windows(network, patches)[0] > ACTIVE_FIT, axis=0)
    masks = [extract_patches(ids > 0, stage.training_sample(i, ids)[0], 10) for i, ids, _ in images]
    inside = patches[np.concatenate(masks).all(axis=1)]
    errors = network.inverse_transform(network.transform(inside)) - inside
    return {
        "exempt": active[0],
        "quietest": active[1:].min(),
        "busiest": active[1:].max(),
        **shift_test(network, stage, images),
        # Of the variance within patches that lie wholly on the object.
        "surface kept": 1 - errors.var(axis=1).sum() / inside.var(axis=1).sum(),
    }


if __name__ == "__main__":
    runs = list(product(range(len(CANDIDATES)), SEEDS))
    results = pd.DataFrame(side_by_side(measure, [(CANDIDATES[k], seed) for k, seed in runs]))
    by_candidate = results.assign(pattern=results.eval(PATTERN)).groupby([k for k, _ in runs])
    table = pd.DataFrame(CANDIDATES, columns=NAMES).join(by_candidate.mean().round(3))
    print(table.to_string(index=False))
    chosen = table.query("pattern == 1").nlargest(1, "surface kept")
    print("Of those with the pattern on every seed, this keeps most of the surface:")
    print(chosen[NAMES].to_string(index=False))
