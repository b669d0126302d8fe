"""Yes and no, as people and spreadsheets write them."""

from ...stream import InputError

YES = {"yes", "y", "true", "1", "1.0", "x", "checked", "\N{CHECK MARK}", "ja", "wahr", "oui", "vrai", "si", "sí"}
NO = {"no", "n", "false", "0", "0.0", "unchecked", "nein", "falsch", "non", "faux"}


def is_yes_or_no(text: str) -> bool:
    return text.casefold() in YES or text.casefold() in NO


def are_answers(heading: str, texts: list[str]) -> bool:
    """Whether a column about a person says yes or no, as `Trainee` may. Under `Surgeon`, 0 and N are names."""
    if set(texts) <= {"1"}:
        return False  # This may as well be the number of the only person.
    shortest = 2 if "surgeon" in heading.casefold() else 1
    return all(is_yes_or_no(text) and len(text) >= shortest for text in texts)


def yes_or_no(text: str) -> bool:
    if not is_yes_or_no(text):
        raise InputError(f"expected yes or no, got {text!r}")
    return text.casefold() in YES
