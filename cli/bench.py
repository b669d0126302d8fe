"""`bench`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from .options import Device, Json, messages, print_json
from .training import need_eval_extra

PARTS_HELP = "start, files, long, many, monitor, paper, points, peers, study or jigsaws. By default, all."


def bench(
    parts: Annotated[list[str] | None, typer.Argument(metavar="[PART]...", help=PARTS_HELP)] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Small inputs, and neither paper nor study unless named.")
    ] = False,
    peer: Annotated[
        Path | None,
        typer.Option(exists=True, help="The Python of an environment with DeepLabCut-Live, to time it too."),
    ] = None,
    jigsaws: Annotated[Path | None, typer.Option(exists=True, help="The JIGSAWS set's folder, to time it too.")] = None,
    cache: Annotated[Path, typer.Option(help="Keeps the inputs that it makes.")] = Path("rhexis-cache"),
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Time the commands and the Python API on simulated inputs, with their peak memory."""
    need_eval_extra()
    from ..eval.bench.speed import monitor, paper, recordings, research
    from ..eval.bench.speed.rig import Rig
    from ..stream import InputError

    every = (
        *(recordings.start, recordings.files, recordings.long, recordings.many, monitor.monitor, paper.paper),
        *(research.points, research.peers, research.study, research.jigsaws),
    )
    known = {part.__name__: part for part in every}
    if unknown := [name for name in parts or () if name not in known]:
        raise InputError(f"bench {unknown[0]}: expected {', '.join(known)}")
    if "jigsaws" in (parts or ()) and not jigsaws:
        raise InputError("bench jigsaws: give the set's folder with --jigsaws")
    (folder := cache.absolute() / "bench").mkdir(parents=True, exist_ok=True)
    for name in parts or [name for name in known if not (quick and name in ("paper", "study"))]:
        # A spinner that turns rarely takes nothing from what is timed.
        with (
            tempfile.TemporaryDirectory(dir=folder) as scratch,
            messages().status(name, refresh_per_second=1) as status,
        ):
            rig = Rig(folder, Path(scratch), quick, device, peer and peer.absolute(), jigsaws and jigsaws.absolute())
            for row in known[name](rig):
                status.stop()
                if as_json:
                    print_json({"part": name, **row})
                else:
                    what, given = row.pop("what"), row.pop("input")
                    figures = ", ".join(f"{key.replace('_', ' ')} {value:g}" for key, value in row.items())
                    typer.echo(f"{what:<34} {given:<24} {figures}")
                status.start()
