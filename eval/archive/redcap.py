"""REDCap exports a record as one row, and one more for each repeat of a form, such as each rater's."""

from collections import defaultdict

from .columns import RATED
from .sheet import BLANKS, Sheet, plain_heading

_INSTANCE_HEADINGS = "redcap_repeat_instance", "repeat instance"


def complete_repeats(sheet: Sheet, rows: dict[int, dict[str, str]]) -> None:
    """Fill the blank cells of each repeat from its record's own row, which is dropped if it has no video."""
    places = [place for place, heading in enumerate(sheet.headings) if plain_heading(heading) in _INSTANCE_HEADINGS]
    if not places:
        return
    records = defaultdict[str, list[int]](list)
    for index in rows:
        records[sheet.text(index, 0)].append(index)  # The first column is always the record's id.

    for indices in records.values():
        repeats = [index for index in indices if sheet.text(index, places[0])]
        own = [index for index in indices if not sheet.text(index, places[0])]
        if not repeats or len(own) != 1:
            continue
        shared = {name: text for name, text in rows[own[0]].items() if text not in BLANKS}
        if "video" in shared:
            # Its ratings count once, in its own row.
            shared = {name: text for name, text in shared.items() if name.partition("\t")[0] not in (*RATED, "rater")}
        else:
            del rows[own[0]]
        for index in repeats:
            rows[index] = shared | {name: text for name, text in rows[index].items() if text not in BLANKS}
