"""Finds the bench's objects: templates propose places, an SVM rejects some, and a tree of springs chooses."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from sklearn.svm import SVC

# In pixels: a template's side; how near its mark a candidate is right; the least deviation of a spring.
SIDE, NEAR, SLACK = 21, 4, 2.0
CANDIDATES, FALSE_ONES = 300, 30
# A template's correlation against a spring's squared deviations. A rejected place costs as much as no likeness at all,
# but stays possible, since a tool may cover the object.
LIKENESS_WEIGHT, REJECTED = 30.0, 1.0


class ObjectFinder:
    def __init__(self, pictures: Sequence[np.ndarray], places: np.ndarray) -> None:
        """`places` is by picture, object, and x and y."""
        objects = range(places.shape[1])
        patches = np.array([_patches(*pair) for pair in zip(pictures, places, strict=True)])
        self._templates = patches.mean(0).reshape(-1, SIDE, SIDE, 3)
        right, wrong = list(patches), []
        for picture, own in zip(pictures, places, strict=True):
            found = np.vstack([self._candidates(picture, at)[0][:FALSE_ONES] for at in objects])
            gaps = np.linalg.norm(found[:, None] - own, axis=2).min(1)
            right.append(_patches(picture, found[gaps <= NEAR]))
            wrong.append(_patches(picture, found[gaps > NEAR]))
        labels = np.repeat([True, False], [sum(map(len, part)) for part in (right, wrong)])
        self._judge = SVC(class_weight="balanced").fit(_coarse(np.vstack(right + wrong)), labels)

        offsets = places[:, :, None] - places[:, None]
        self._offsets = offsets.mean(0)
        deviations = offsets - self._offsets
        covariances = np.einsum("pijx,pijy->ijxy", deviations, deviations) / len(places) + SLACK**2 * np.eye(2)
        self._stiffness = np.linalg.inv(covariances)
        tree = minimum_spanning_tree(np.linalg.det(covariances))
        self._order, self._parents = breadth_first_order(tree, 0, directed=False)

    def locate(self, picture: np.ndarray) -> np.ndarray:
        places, costs = [], []
        for at in range(len(self._templates)):
            found, likeness = self._candidates(picture, at)
            is_rejected = ~self._judge.predict(_coarse(_patches(picture, found)))
            places.append(found)
            costs.append(LIKENESS_WEIGHT * (REJECTED * is_rejected - likeness))
        springs = {}
        for child, parent in zip(self._order[1:], self._parents[self._order[1:]], strict=True):
            stretch = places[child] - places[parent][:, None] - self._offsets[child, parent]
            springs[child] = ((stretch @ self._stiffness[child, parent]) * stretch).sum(2)
        return np.array([own[at] for own, at in zip(places, cheapest(costs, springs, self._parents), strict=True)])

    def _candidates(self, picture: np.ndarray, at: int) -> tuple[np.ndarray, np.ndarray]:
        """The template's best local matches, and their correlations."""
        padded = np.pad(picture, [(SIDE // 2,), (SIDE // 2,), (0,)], "edge").astype(np.float32)
        likeness = cv2.matchTemplate(padded, self._templates[at], cv2.TM_CCOEFF_NORMED)
        y, x = np.nonzero(likeness >= cv2.dilate(likeness, np.ones((5, 5), np.uint8)))
        best = np.argsort(-likeness[y, x])[:CANDIDATES]
        return np.column_stack([x, y])[best], likeness[y, x][best]


def cheapest(costs: Sequence[np.ndarray], springs: dict[int, np.ndarray], parents: np.ndarray) -> list[int]:
    """Each node's candidate, in a tree rooted at 0. `springs` is by child, parents first; its rows are the parent's."""
    totals, best = list(costs), {}
    for child, spring in reversed(springs.items()):
        best[child] = (joint := spring + totals[child]).argmin(1)
        totals[parents[child]] = totals[parents[child]] + joint.min(1)
    chosen = [int(totals[0].argmin())] * len(costs)
    for child in springs:
        chosen[child] = int(best[child][chosen[parents[child]]])
    return chosen


def _patches(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    patches = [cv2.getRectSubPix(picture, (SIDE, SIDE), place) for place in places.astype(float).tolist()]
    return np.reshape(patches, (-1, SIDE * SIDE * 3)).astype(np.float32)


def _coarse(patches: np.ndarray) -> np.ndarray:
    """Means of 3x3 pixels, less the patch's own colour and at unit length, which the lamp does not change."""
    cells = patches.reshape(-1, SIDE // 3, 3, SIDE // 3, 3, 3).mean((2, 4))
    rows = (cells - cells.mean((1, 2), keepdims=True)).reshape(len(cells), -1)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1)
