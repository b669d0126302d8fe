"""Numbers as spreadsheets and scripts write them."""

import re
import unicodedata
from decimal import Decimal


def plain_number(text: str) -> str:
    """Without an exponent, wide digits, or marks between thousands that cannot be a decimal mark.

    Any other text stays as it is, for its reader to judge.
    """
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"-?\d{1,20}([.,]\d+)?[eE][-+]?\d\d?", text, re.ASCII):
        return f"{Decimal(text.replace(',', '.')):f}"
    grouped = re.fullmatch(r"[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?", text, re.ASCII)
    if grouped and (grouped[2] or grouped[1] in " '"):
        return text.replace(grouped[1], "")
    return text
