"""Lists the files below a folder, without those that a system, a NAS or a video editor keeps there for itself."""

import os
import stat
import warnings
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

# These hold deleted files, earlier versions, previews and lesser copies. The names are in lower case.
SYSTEM_FOLDERS = frozenset(
    {"$recycle.bin", "recycler", "recycled", "system volume information", "dfsrprivate", "found.000"}  # Windows
    | {"__macosx", "network trash folder", "temporary items", "lost+found"}  # macOS and Linux
    | {"@eadir", "#recycle", "#snapshot", "@sharebin", "@tmp", "@synologydrive"}  # Synology
    | {"@recycle", "@recently-snapshot", "@transcode", "@__thumb", "network recycle bin"}  # QNAP
    | {"~snapshot", "~snapsht", "#recycle bin", "plex versions"}  # other file servers
    | {"adobe premiere pro video previews", "cacheclip", "proxymedia", "optimizedmedia"}  # Premiere and Resolve
    | {"render files", "transcoded media", "analysis files"}  # Final Cut and iMovie
    | {"site-packages", "node_modules"}  # installed programs, among them Rhexis with its demo video
)
# A Sony recorder keeps a small copy of each clip in SUB, beside the clips' own folder.
_PROXY_FOLDERS = frozenset({("m4root", "sub"), ("xdroot", "sub")})
_MAX_NAMED = 20


@dataclass
class Listing:
    """What lies below a folder."""

    folders: list[Path] = field(default_factory=list)  # The root is among them.
    files: list[Path] = field(default_factory=list)
    hidden_files: list[Path] = field(default_factory=list)
    system_folders: list[Path] = field(default_factory=list)  # Hidden folders are among these. None is entered.
    unreadable: dict[Path, str] = field(default_factory=dict)  # Each has the system's reason.


def list_files(root: Path) -> Listing:
    """Walk the folder and all below it, following links. A folder that can be reached in two ways is listed once."""
    listing = Listing()
    # A link to a folder above the root would bring in everything that lies beside the root.
    visited = set(root.resolve().parents)
    folders = deque([root])
    while folders:
        folder = folders.popleft()
        if (real_path := folder.resolve()) in visited:
            continue
        visited.add(real_path)
        listing.folders.append(folder)
        for entry in _entries(folder, listing):
            path = folder / entry.name
            try:
                if not entry.is_dir():
                    _add_file(path, entry, listing)
                elif _is_hidden(entry) or _is_system_folder(path):
                    listing.system_folders.append(path)
                elif entry.is_symlink() or entry.is_junction():
                    folders.append(path)  # Links come last, so that a folder is listed under its own name if it can be.
                else:
                    folders.appendleft(path)
            except OSError as error:
                listing.unreadable[path] = error.strerror or type(error).__name__
    listing.files.sort()
    return listing


def warn_of_unreadable(listing: Listing) -> None:
    """Tell the user which files and folders could not be read, and why."""
    reasons = [f"{path} ({reason})" for path, reason in sorted(listing.unreadable.items())]
    warn_of("Could not be read, and so left out", reasons)


def warn_of(what_happened: str, items: Sequence[object]) -> None:
    """Name the items in one notice, if there are any. A long list is cut short."""
    names = [str(item) for item in items[:_MAX_NAMED]]
    if len(items) > _MAX_NAMED:
        names.append(f"and {len(items) - _MAX_NAMED} more")
    if names:
        warnings.warn(f"{what_happened}: {', '.join(names)}", stacklevel=1)


def _entries(folder: Path, listing: Listing) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        listing.unreadable[folder] = error.strerror or type(error).__name__
        return []


def _add_file(path: Path, entry: os.DirEntry[str], listing: Listing) -> None:
    if _is_hidden(entry):
        listing.hidden_files.append(path)
    elif entry.is_file():
        listing.files.append(path)
    elif path.exists():
        listing.unreadable[path] = "not an ordinary file"
    else:
        listing.unreadable[path] = "a link that leads nowhere"


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith("."):
        return True
    return os.name == "nt" and bool(entry.stat(follow_symlinks=False).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _is_system_folder(path: Path) -> bool:
    name = path.name.casefold()
    return name in SYSTEM_FOLDERS or (path.parent.name.casefold(), name) in _PROXY_FOLDERS
