"""What screens and pages call a score, and what they say beside it."""

from ..bundle.manifest import UNPROVEN_NOTICE
from ..case.record import ModelRecord
from ..engine.scoring import MODEL_NAMES, NETWORK_KEYS

ROLLING_TITLE = "Rolling score"
ROLLING_NOTE = "Of the last few seconds, and not calibrated."
UNPROVEN_NOTE = "This model is unproven: it has not passed a test on held-out surgeons, and is for research only."


def gives_probabilities(model: ModelRecord) -> bool:
    """Whether a whole segment's score was calibrated on held-out surgeons, and passed the test over them."""
    return model.notice is None and "study" in model.validation


def score_title(model: ModelRecord) -> str:
    """Of a whole segment's score. That of a window or a clip is never a probability."""
    return "P(expert)" if gives_probabilities(model) else "Score"


def validation_note(model: ModelRecord) -> str:
    study = model.validation.get("study")
    # The note of an earlier release's study has intervals over videos, which flatter the model.
    note = str(study["note"]) if isinstance(study, dict) and "method" in study else None
    if model.notice == UNPROVEN_NOTICE:
        return f"{UNPROVEN_NOTE} {note}" if note else UNPROVEN_NOTE
    if note:
        return note
    figures = model.validation.get("phantom")
    if not isinstance(figures, dict) or any(f"{key}_auc" not in figures for key in NETWORK_KEYS):
        return "These models have not been validated."
    aucs = ", ".join(f"{MODEL_NAMES[key]} {figures[f'{key}_auc']:.2f}" for key in NETWORK_KEYS)
    return f"Not calibrated. AUC on {figures['cases']} unseen simulated cases: {aucs}."
