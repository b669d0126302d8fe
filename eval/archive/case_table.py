"""One table of all the cases in a folder, with a row for each segment, and for each file that could not be analysed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...stream import InputError, open_case
from ...stream.case.record import HEADER
from ...stream.engine.measures import Measures
from ...stream.engine.scoring import MODEL_NAMES, NETWORK_KEYS
from ...stream.files import locked, make_private_folder, write_output
from ...stream.files.permissions import private_file_mode
from .sheet import table_bytes

TABLE = "all-cases.csv"
MEASURES = [name for name in Measures.__annotations__ if name != "withheld"]
COLUMNS = (
    *("folder", "source", "ended", "surgeon", "date", "kind", "start_s", "end_s", *MEASURES, "measures_withheld"),
    *(f"skill_{name}" for name in NETWORK_KEYS),
    *("skill_withheld", "model", "notice", "fault"),
    # These come last, so that the columns of earlier releases keep their places.
    *(f"skill_{name}" for name in MODEL_NAMES if name not in NETWORK_KEYS),
)


def write_case_table(out: Path, faults: Sequence[str]) -> Path:
    make_private_folder(out)
    # Of two runs that end together, the one that writes last must also be the last to look at the cases.
    with locked(out / TABLE):
        rows = [row for header in sorted(out.glob(f"*/{HEADER}")) for row in _rows(header.parent)]
        rows += [{"fault": fault} for fault in faults]
        # A file's name need not be valid Unicode.
        plain = [
            {key: one.encode(errors="replace").decode() if isinstance(one, str) else one for key, one in row.items()}
            for row in rows
        ]
        write_output(out / TABLE, table_bytes(plain, COLUMNS), mode=private_file_mode())
    return out / TABLE


def _rows(folder: Path) -> Iterator[dict[str, Any]]:
    try:
        case = open_case(folder)
    except InputError as error:
        yield {"folder": folder.name, "fault": str(error)}
        return
    about = {"folder": folder.name, "source": case["source"], "ended": case["ended"]}
    about |= {"model": case["model"]["name"], "notice": case["model"]["notice"]}
    for segment in case["segments"]:
        scores = {f"skill_{name}": score for name, score in (segment["skill"] or {}).items()}
        reasons = {"measures_withheld": segment["measures"]["withheld"], "skill_withheld": segment["withheld"]}
        yield {**about, **segment, **segment["measures"], **scores, **reasons}
