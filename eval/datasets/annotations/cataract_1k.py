"""Cataract-1K ships in two trees: the COCO files in one, the pictures and their Supervisely files in the other."""

import re
from pathlib import Path

COCO_TREE, PICTURE_TREE = "Coco-Annotations", "Images-and-Supervisely-Annotations"
CASE = re.compile(r"case_(\d{4})")


def surgery_of(label_file: Path) -> str | None:
    """Such as cataract1k-5013, if the file lies where one of the set's does."""
    case = _case_in_a_tree(label_file) or label_file.parent.parent
    number = CASE.fullmatch(case.name)
    return f"cataract1k-{number[1]}" if number else None


def picture_folder(label_file: Path) -> Path | None:
    case = _case_in_a_tree(label_file)
    return case and case.parent.parent / PICTURE_TREE / case.name / "img"


def coco_folder(pictures: Path) -> Path | None:
    case = _case_in_a_tree(pictures)
    return case and case.parent.parent / COCO_TREE / case.name


def _case_in_a_tree(path: Path) -> Path | None:
    trees = COCO_TREE.casefold(), PICTURE_TREE.casefold()
    for folder in path.parents[:2]:
        if CASE.fullmatch(folder.name) and folder.parent.name.casefold() in trees:
            return folder
    return None
