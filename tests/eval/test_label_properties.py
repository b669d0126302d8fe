"""Any label file gives a result or an InputError, and no labelled frame vanishes without a note."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from rhexis.stream import InputError

from .label_exports import (
    boxed,
    coco,
    notes,
    numbered,
    numbers_read,
    outlined,
    pointed,
    read,
    via,
    write,
    write_coco,
    write_picture,
    write_supervisely,
    write_two_jobs,
)

ODD_VALUES = [None, True, -1, 0, 1e9, 10**400, float("nan"), "", "x", "../..", "\0", [], [[]], [1], {}, {"a": 1}]


def damaged_json(content, rng):
    holder = {"whole": json.loads(content)}
    slots = [(holder, "whole")]
    for parent, key in slots:
        value = parent[key]
        if isinstance(value, dict):
            slots += [(value, inner) for inner in value]
        elif isinstance(value, list):
            slots += [(value, index) for index in range(min(2, len(value)))]
    parent, key = slots[rng.integers(len(slots))]
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
    return json.dumps(holder.get("whole"))


def damaged_xml(content, rng):
    root = ElementTree.fromstring(content)
    element = (elements := list(root.iter()))[rng.integers(len(elements))]
    value = str(ODD_VALUES[rng.integers(len(ODD_VALUES))])
    if not element.attrib:
        element.text = value
    elif rng.random() < 0.2:
        del element.attrib[rng.choice(list(element.attrib))]
    else:
        element.set(str(rng.choice(list(element.attrib))), value)
    return ElementTree.tostring(root, "unicode")


@pytest.mark.parametrize("tool", ["coco", "cvat", "via", "supervisely"])
def test_any_damage_gives_a_result_or_an_input_error(tmp_path, tool):
    frames = numbered([0, 1])
    if tool == "coco":
        write_coco(tmp_path / "c.json", tmp_path, frames, instrument=lambda number: pointed(number) | boxed(number))
    elif tool == "cvat":
        write_two_jobs(tmp_path, 1)
    elif tool == "via":
        write_coco(tmp_path / "c.json", tmp_path, frames)
        attributes = {"region": {"type": {"type": "radio", "options": {"1": "limbus", "2": "hook"}}}}
        write(tmp_path / "c.json", {"_via_img_metadata": via(frames, "1", "2"), "_via_attributes": attributes})
    else:
        write_supervisely(tmp_path)
    files, rng, results = sorted([*tmp_path.rglob("*.json"), *tmp_path.glob("*.xml")]), np.random.default_rng(0), 0
    for _ in range(100):
        file = files[rng.integers(len(files))]
        content = file.read_text()
        write(file, damaged_xml(content, rng) if tool == "cvat" else damaged_json(content, rng))
        try:
            labelled = read(tmp_path)
            results += all(np.isfinite(still.tips).all() for still in labelled.stills(labelled.training))
        except InputError as error:
            assert str(tmp_path) in str(error)
        write(file, content)
    assert 0 < results < 100


@pytest.mark.parametrize("seed", range(20))
def test_every_frame_is_read_rightly_or_counted_in_a_note(tmp_path, seed):
    rng = np.random.default_rng(seed)
    mark = outlined if seed % 2 else pointed
    fates = ["good", *rng.choice(["good", "twice", "missing", "blank", "boxed"], 13)]
    for subset, numbers in (("Train", range(7)), ("Validation", range(7, 14))):
        fates[numbers[0]] = "good"
        frames = numbered(numbers)
        content = coco(frames, lambda number: boxed(number) if fates[number] == "boxed" else mark(number))
        shapes = [one for one in content["annotations"] if fates[one["image_id"]] != "blank"]
        content["annotations"] = shapes + [one for one in shapes if fates[one["image_id"]] == "twice"]
        rng.shuffle(content["annotations"])
        write(tmp_path / "annotations" / f"instances_{subset}.json", content)
        for name, number in frames.items():
            if fates[number] != "missing":
                write_picture(tmp_path / "images" / subset / rng.choice([name, name.lower()]), number)
    labelled = read(tmp_path, hold_some_out=True)
    good = numbers_read(labelled)
    assert good == [number for number, fate in enumerate(fates) if fate in ("good", "twice")]
    accounted_for = re.findall(r"(?:passed over|not found)[^:]*: (\d+)", notes(labelled))
    assert len(good) + sum(map(int, accounted_for)) == len(fates)
