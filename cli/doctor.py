"""`doctor`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from .monitor import DEMO_CLIP
from .options import Codec, Config, Device, Json, Model, Rate, Size, capture_settings, messages, print_json


def doctor(
    source: Annotated[str | None, typer.Argument(help="A device, a URL or a video; as for `live` without.")] = None,
    size: Size = None,
    rate: Rate = None,
    codec: Codec = None,
    snapshot: Annotated[Path | None, typer.Option(help="Save a PNG with a grid, to set the crop and masks by.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write what a bug report needs to this file.")] = None,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    as_json: Json = False,
) -> None:
    """List the capture devices, and say whether this machine keeps pace with a source and a bundle."""
    with _reporting(report) as found:
        from ..configs import load_site_settings, site_file
        from ..stream import InputError
        from ..stream.bundle import Networks, open_bundle
        from ..stream.case.batch import WORKERS
        from ..stream.files import check_replaceable
        from ..stream.live import checkup
        from ..stream.log import log_file
        from ..stream.video.devices import list_devices

        if snapshot:
            if snapshot.suffix.lower() != ".png":
                raise InputError(f"{snapshot}: expected the name of a new .png file")
            check_replaceable(snapshot, only_new=True, remedy="Give the name of a new .png file.")
        settings, devices = load_site_settings(config), list_devices()
        found["devices"] = [{"number": one.number, "name": one.name} for one in devices]
        found |= {"site_file": str(site_file()), "log_file": str(log_file()), "picture": settings.picture.model_dump()}
        networks, seen = Networks(open_bundle(model).for_video(), device, WORKERS), None
        found |= {"model": networks.bundle.name, "provider": networks.provider}
        with messages().status("Timing the source and the bundle"):
            if source or snapshot or settings.capture.source or len({one.name for one in devices}) == 1:
                source, mode = capture_settings(settings, source, size, rate, codec)
                seen = checkup.watch_source(source, settings, mode, networks.bundle.tracker.picture_wh)
                if snapshot:
                    whole = next(checkup.open_source(source, settings.picture.whole(), mode))
                    checkup.write_snapshot(snapshot, whole, settings.picture)
            capacity = checkup.time_bundle(networks, DEMO_CLIP)
        found |= {"capacity": capacity, "source": seen, "keeps_pace": seen and checkup.keeps_pace(capacity, seen)}
    if as_json:
        print_json(found)
    else:
        typer.echo("\n".join(f"{name:<11}{text}" for name, text in _lines(found)))
    raise typer.Exit(1 if seen and (seen["trouble"] or not found["keeps_pace"]) else 0)


@contextmanager
def _reporting(report: Path | None) -> Iterator[dict[str, Any]]:
    """Collects the findings, and writes the bug report also where the check itself fails."""
    from ..stream.bug_report import write_bug_report
    from ..stream.files import check_replaceable

    found: dict[str, Any] = {}
    if report is None:
        yield found
        return
    check_replaceable(report, remedy="Move or rename it, or choose another --report.")
    error = None
    try:
        yield found
    except Exception as failure:
        error = failure
        raise
    finally:
        # Paths and names stay out, since they may be a patient's or the user's.
        findings = {name: value for name, value in found.items() if name not in ("site_file", "log_file", "model")}
        if seen := found.get("source"):
            findings["source"] = seen | {"name": seen["name"].rpartition("://")[0] or "a file or a device"}
        write_bug_report(report, findings, error)
        messages().print(f"The bug report is in {report}. It names no patient, file or password.", soft_wrap=True)


def _lines(found: dict[str, Any]) -> list[tuple[str, str]]:
    from ..stream.display.terminal import device_name

    seen, picture, devices = found["source"], found["picture"], found["devices"]
    site = f"crop {list(picture['crop'])}, {len(picture['masks'])} masked"
    lines = [
        ("Devices", ", ".join("{number} ({name})".format_map(one) for one in devices) or "none found"),
        ("Site file", f"{found['site_file']}: {site if Path(found['site_file']).exists() else 'there is none'}"),
        ("Log", found["log_file"]),
        ("Bundle", f"{found['model']} on {device_name(found['provider'])}: up to {found['capacity']['fps']:.0f} fps"),
    ]
    if not seen:
        return [*lines, ("Source", "none; name one to check it")]
    lines.append(
        (
            "Source",
            "{name}: {size_wh[0]}x{size_wh[1]} at {fps:.1f} fps, {capture_ms:.1f} ms a frame to capture".format_map(
                seen
            ),
        )
    )
    lines += [("Trouble", seen["trouble"])] if seen["trouble"] else []
    slow = "this machine does not keep pace, and will drop frames; ask for a smaller --size or a lower --rate"
    return [*lines, ("Verdict", "this machine keeps pace" if found["keeps_pace"] else slow)]
