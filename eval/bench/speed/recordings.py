"""Starting, `analyze` and its Python API, and what is made of its cases."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from ....stream import analyze, read_frames
from .inputs import FORMATS, copies, looped, still, video
from .rig import Rig, Row, Timing, best_of, page_of

PEER_SCRIPT = Path(__file__).with_name("deeplabcut_peer.py")


def analysed(rig: Rig, source: Path, out: str, *more: object, model: object = "demo") -> Timing:
    return rig.rhexis("analyze", source, "--model", model, "--device", rig.device, "--out", out, "--json", *more)


def start(rig: Rig) -> Iterator[Row]:
    """The middle of three, so the files are in the system's cache."""
    commands = {
        ("--help", ""): lambda: rig.rhexis("--help"),
        ("detect", "1 still, 1080p"): lambda: rig.rhexis("detect", picture, "--device", rig.device),
        ("analyze", "480p, 1 s"): lambda: analysed(rig, clip, "start", "--again"),
    }
    picture, clip = still(rig), video(rig, seconds=1)
    for name, command in commands.items():
        yield sorted((command() for _ in range(3)), key=lambda timing: timing.seconds)[1].row(*name)


def files(rig: Rig) -> Iterator[Row]:
    for name in ["480p"] if rig.is_quick else FORMATS:
        timing = analysed(rig, video(rig, name), "files")
        yield timing.row("analyze", f"{name}, 10 s", fps=(fps := timing.records[0]["fps"]))
        if name == "480p" and rig.peer:
            theirs = rig.run(rig.peer, PEER_SCRIPT)
            peer_fps = theirs.records[0]["fps"]
            yield theirs.row(
                "DeepLabCut-Live", "256x192, pose only", fps=peer_fps, ours_is_times=round(fps / peer_fps, 2)
            )
        for function in (python_analyze, python_read_frames):
            timing = rig.call(function, video(rig, name), rig.device)
            yield timing.row(
                function.__name__.replace("python_", "rhexis.stream."), f"{name}, 10 s", **timing.records[0]
            )


def long(rig: Rig) -> Iterator[Row]:
    minutes = 1 if rig.is_quick else 30
    timing = analysed(rig, source := looped(rig, minutes), "long")
    yield timing.row("analyze", f"480p, {minutes} min", fps=timing.records[0]["fps"])
    timing = analysed(rig, source, "long", "--start", 60 * minutes - 40, "--end", 60 * minutes - 5)
    yield timing.row("analyze --start --end", "its last 35 s", fps=timing.records[0]["fps"])
    yield rig.rhexis("report", timing.records[0]["folder"]).row("report", "those 35 s")
    yield rig.rhexis("report", timing.records[0]["folder"], "--no-overlay").row("report --no-overlay", "those 35 s")
    yield rig.rhexis("mark", copies(rig, source, 1), "--no-browser", meanwhile=_to_the_page).row("mark", "to its page")


def many(rig: Rig) -> Iterator[Row]:
    count = 10 if rig.is_quick else 1000
    timing = analysed(rig, folder := copies(rig, video(rig, seconds=1), count), "many", "--surgeon", "A")
    frames = sum(case["frames"]["analysed"] for case in timing.records)
    yield timing.row("analyze", f"{count} files of 1 s", fps=round(frames / timing.seconds, 1))
    yield analysed(rig, folder, "many", "--surgeon", "A").row("analyze", "the same, all finished")
    yield rig.rhexis("trend", "many").row("trend", f"{count} cases")
    stills = sorted(path.relative_to(rig.scratch) for path in copies(rig, still(rig), count).iterdir())
    yield rig.rhexis("detect", *stills, "--device", rig.device).row("detect", f"{count} stills, 1080p")


def python_analyze(path: str, device: str) -> Row:
    return {"fps": analyze(path, "demo", device=device)["fps"]}  # pyright: ignore[reportArgumentType]


def python_read_frames(path: str, _: str) -> Row:
    shapes = []
    seconds = best_of(1, lambda: shapes.extend(frame.rgb.shape for frame in read_frames(path)))
    return {"fps": round(len(shapes) / seconds, 1)}


def _to_the_page(process: subprocess.Popen[str]) -> None:
    page_of(process)
    process.terminate()
