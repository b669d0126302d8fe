"""Yes and no, as people and spreadsheets write them."""

from ...stream import InputError

YES = {"yes", "y", "true", "1", "1.0", "x", "checked", "\N{CHECK MARK}", "ja", "wahr", "oui", "vrai", "si", "sí"}
NO = {"no", "n", "false", "0", "0.0", "unchecked", "nein", "falsch", "non", "faux"}


def is_yes_or_no(text: str) -> bool:
    return text.casefold() in YES or text.casefold() in NO


def yes_or_no(text: str) -> bool:
    if not is_yes_or_no(text):
        raise InputError(f"expected yes or no, got {text!r}")
    return text.casefold() in YES
