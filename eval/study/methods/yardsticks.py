"""The plain methods that a network has to beat: logistic regression on a few numbers that anyone can read."""

import numpy as np
from scipy.optimize import isotonic_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ....stream.engine.flaws import Spoils
from ..inputs.source import load
from .method import Method, Rated, Video

# scikit-learn's C. The first is for when nothing can be validated.
STRENGTHS = 1.0, 0.1, 10.0
# In log odds for a standard deviation of the duration's logarithm: enough to keep the videos' order.
LEAST_SLOPE = 0.01


class Regression(Method):
    """On the logarithm of the duration, and whatever a subclass adds."""

    def _features(self, videos: list[Video]) -> np.ndarray:
        return np.log([[video.duration_s] for video in videos])

    def _learn(self, training: Rated, validation: Rated | None) -> None:
        features, tried = self._features(training.videos), {}
        for strength in STRENGTHS if validation else STRENGTHS[:1]:
            regression = LogisticRegression(alpha=1 / strength, class_weight="balanced", tol=1e-8, max_iter=1000)
            self.model_ = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), regression)
            self.model_.fit(features, training.labels)
            self._constrain(regression)
            verdict = self._judge(validation.labels, self._predict(validation.videos)) if validation else ()
            tried.setdefault(verdict, (self.model_, {"C": strength}))
        self.model_, self.chosen_ = tried[min(tried)]

    def _constrain(self, regression: LogisticRegression) -> None:
        """Changes a fitted regression where it goes against what was fixed beforehand."""

    def _predict(self, videos: list[Video]) -> np.ndarray:
        probabilities = np.zeros((len(videos), self.classes))
        probabilities[:, self.model_.classes_] = self.model_.predict_proba(self._features(videos))
        return probabilities


class Duration(Regression):
    """Shorter is better. That is fixed beforehand, since a few surgeons can teach the opposite by chance."""

    def why_unscored(self, video: Video) -> str | None:
        return video.why_spoiled(Spoils.DURATION)

    def _constrain(self, regression: LogisticRegression) -> None:
        """Where the training videos do not favour the shorter, the odds stay nearly even, and in that order."""
        if len(regression.coef_) == 1:
            if regression.coef_[0, 0] > -LEAST_SLOPE:
                regression.coef_[:] = -LEAST_SLOPE
                regression.intercept_ = np.zeros(1)
        else:
            slopes = isotonic_regression(regression.coef_[:, 0], increasing=False).x
            regression.coef_[:, 0] = slopes - LEAST_SLOPE * np.arange(len(slopes))


class Motion(Regression):
    """Every measure that a debrief shows, duration among them."""

    reads_tips = True

    def why_unscored(self, video: Video) -> str | None:
        return video.why_no_tips()

    def _features(self, videos: list[Video]) -> np.ndarray:
        measures = [load(video.tips, "measures")[0] for video in videos if video.tips]
        return np.hstack([super()._features(videos), np.log1p(measures)])
