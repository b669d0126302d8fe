"""Writes exports as the labelling tools lay them out. Each picture is a drawn eye with one instrument of known tip."""

import base64
import io
import json
import zlib
from itertools import groupby

import cv2
import numpy as np
import pytest
from PIL import Image

from rhexis.eval.datasets.labelled import read_labelled

WIDTH, HEIGHT = 160, 120
LIMBUS = (np.array([70, 55]) + 40 * np.array([[np.cos(a), np.sin(a)] for a in np.arange(16) * np.pi / 8])).round(1)


def tip(number):
    return complex(60 + 6 * (number % 7), 40 + 9 * (number // 7))


def shaft(number):
    x, y = tip(number).real, tip(number).imag
    return np.array([[0, 96], [x, y], [0, 104]])


def painted(polygon):
    return cv2.fillPoly(np.zeros((HEIGHT, WIDTH), np.uint8), [polygon.round().astype(np.int32)], 1)


def write_picture(path, number, orientation=1):
    """The picture's first pixel tells its number."""
    rgb = np.full((HEIGHT, WIDTH, 3), 200, np.uint8)
    rgb[painted(LIMBUS) > 0] = 110, 30, 20
    rgb[painted(shaft(number)) > 0] = 40
    rgb[0, 0] = number
    exif = Image.Exif()
    exif[274] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(as_stored(rgb, orientation)).save(path, **({"exif": exif} if orientation > 1 else {}))


def as_stored(pixels, orientation):
    across = pixels.swapaxes(0, 1)
    turned = pixels, pixels[:, ::-1], pixels[::-1, ::-1], pixels[::-1]
    return np.ascontiguousarray([*turned, across, across[::-1], across[::-1, ::-1], across[:, ::-1]][orientation - 1])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def outlined(number):
    return {"segmentation": [shaft(number).ravel().tolist()]}


def pointed(number):
    return {"keypoints": [tip(number).real, tip(number).imag, 2]}


def boxed(number):
    x, y = tip(number).real, tip(number).imag
    return {"bbox": [0, y, x, 104 - y], "segmentation": [[0, y, x, y, x, 104, 0, 104]]}


def coco(frames, instrument=outlined, limbus=LIMBUS, size=(WIDTH, HEIGHT)):
    """`frames` holds each picture's number by its name."""
    annotations = []
    for number in frames.values():
        if limbus is not None:
            annotations.append({"image_id": number, "category_id": 1, "segmentation": [limbus.ravel().tolist()]})
        if shape := instrument(number):
            annotations.append({"image_id": number, "category_id": 2, **shape})
    return {
        "images": [{"id": n, "file_name": name, "width": size[0], "height": size[1]} for name, n in frames.items()],
        "categories": [{"id": 1, "name": "Cornea"}, {"id": 2, "name": "cystotome", "keypoints": ["tip"]}],
        "annotations": annotations,
    }


def write_coco(label_file, pictures, frames, **options):
    for name, number in frames.items():
        write_picture(pictures / name, number)
    write(label_file, coco(frames, **options))


def numbered(numbers, first=None):
    first = numbers[0] if first is None else first
    return {f"frame_{number - first:06}.PNG": number for number in numbers}


def pairs(points):
    return ";".join(f"{x},{y}" for x, y in points)


def cvat_track(numbers, first=0, shift=0, attributes=""):
    def track(label, tag, points):
        shapes = [f'<{tag} frame="{n - first}" outside="0" points="{pairs(points(n))}"/>' for n in numbers]
        return f'<track label="{label}" {attributes}>{"".join(shapes)}</track>'

    tips = track("tip", "points", lambda number: [(tip(number).real + shift, tip(number).imag)])
    return tips + track("limbus", "polygon", lambda _: LIMBUS)


def cvat_image(name, number, attributes="", instrument=None):
    instrument = instrument or f'<points label="tip" points="{tip(number).real},{tip(number).imag}"/>'
    shapes = f'{instrument}<polygon label="limbus" points="{pairs(LIMBUS)}"/>'
    return f'<image name="{name}" width="{WIDTH}" height="{HEIGHT}" {attributes}>{shapes}</image>'


def cvat(body, meta=""):
    size = f"<original_size><width>{WIDTH}</width><height>{HEIGHT}</height></original_size>"
    return f"<annotations><meta>{meta}{size}</meta>{body}</annotations>"


def supervisely(*shapes):
    limbus = {"classTitle": "Cornea", **supervisely_points("polygon", LIMBUS)}
    objects = [limbus, *({"classTitle": "cystotome", **shape} for shape in shapes)]
    return {"size": {"height": HEIGHT, "width": WIDTH}, "tags": [], "objects": objects}


def supervisely_points(kind, points):
    return {"geometryType": kind, "points": {"exterior": np.array(points).tolist(), "interior": []}}


def supervisely_bitmap(number):
    """A palette PNG whose first colour is transparent."""
    x, y, width, height = cv2.boundingRect(mask := painted(shaft(number)))
    picture, png = Image.fromarray(mask[y : y + height, x : x + width]), io.BytesIO()
    picture.putpalette([0, 0, 0, 255, 255, 255])
    picture.save(png, "PNG", transparency=0)
    data = base64.b64encode(zlib.compress(png.getvalue())).decode()
    return {"geometryType": "bitmap", "bitmap": {"data": data, "origin": [x, y]}}


def via(frames, limbus="limbus", instrument="cystotome"):
    def region(points, value):
        x, y = points.T.tolist()
        shape = {"name": "polygon", "all_points_x": x, "all_points_y": y}
        return {"shape_attributes": shape, "region_attributes": {"type": value}}

    return {
        name: {"filename": name, "regions": [region(LIMBUS, limbus), region(shaft(number), instrument)]}
        for name, number in frames.items()
    }


def runs(mask):
    lengths = [len(list(run)) for _, run in groupby([0, *mask.ravel().tolist()])]
    return [lengths[0] - 1, *lengths[1:]]


def read(*paths, leave_out=(), hold_some_out=False):
    return read_labelled(paths, leave_out, hold_some_out)


def numbers_read(labelled):
    """Checks that each frame has its own picture's tip, and no other."""
    numbers = []
    for still in labelled.stills(labelled.training + labelled.held_out):
        numbers.append(int(still.rgb[0, 0, 0]))
        assert still.tips == pytest.approx([tip(numbers[-1])], abs=2)
        assert still.limbus.long == pytest.approx(80, abs=3)
    return sorted(numbers)


def surgeries(labelled):
    return {picture.surgery for picture in labelled.training + labelled.held_out}


def notes(labelled):
    return "\n".join(labelled.notes)


def supervisely_graph(number):
    nodes = {"a1": {"loc": [0, 100]}, "b2": {"loc": [tip(number).real, tip(number).imag]}}
    return {"geometryType": "graph", "nodes": nodes | {"c3": {"loc": [9, 9], "disabled": True}}}


SUPERVISELY_SHAPES = {
    "polygon": lambda number: supervisely_points("polygon", shaft(number)),
    "untyped": lambda number: {"bitmap": None, "points": {"exterior": shaft(number).tolist(), "interior": []}},
    "point": lambda number: supervisely_points("point", [(tip(number).real, tip(number).imag)]),
    "bitmap": supervisely_bitmap,
    "graph": supervisely_graph,
}


def write_supervisely(folder):
    """A project with one dataset for each kind of shape."""
    nodes = {"a1": {"label": "base"}, "b2": {"label": "tip"}, "c3": {"label": "other tip"}}
    write(folder / "meta.json", {"classes": [{"title": "cystotome", "geometry_config": {"nodes": nodes}}]})
    for number, (dataset, shape) in enumerate(SUPERVISELY_SHAPES.items()):
        write_picture(folder / dataset / "img" / "0.png", number)
        name = "0.json" if dataset == "untyped" else "0.png.json"
        write(folder / dataset / "ann" / name, supervisely(shape(number)))


def write_two_jobs(folder, shift):
    for name, number in numbered(range(6)).items():
        write_picture(folder / "images" / name, number)
    jobs = "".join(f"<segment><start>{a}</start><stop>{b}</stop></segment>" for a, b in ((0, 3), (2, 5)))
    body = cvat_track(range(4)) + cvat_track([2, 3], shift=shift) + cvat_track([4, 5])
    write(folder / "annotations.xml", cvat(body, f"<task><segments>{jobs}</segments></task>"))
