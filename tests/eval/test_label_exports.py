"""Exports as the labelling tools lay them out. Every picture is a drawn eye with one instrument, whose tip is known."""

import base64
import io
import json
import re
import shutil
import unicodedata
import zlib
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

from rhexis.eval.datasets.annotations.painted import coco_outlines
from rhexis.eval.datasets.keypoints import read_posed
from rhexis.eval.datasets.labelled import read_labelled
from rhexis.stream import InputError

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


@pytest.mark.parametrize(
    ("label_file", "pictures", "subsets"),
    [
        ("annotations/instances_{}.json", "images/{}", ("Train", "Validation")),
        ("annotations/person_keypoints_{}.json", "images/{}", ("default", "second day")),
        ("annotations/instances_{}.json", "{}", ("train2017", "val2017")),
        ("{}_annotations.json", "{}", ("train", "test")),
        ("{}.json", "images/{}", ("train", "val")),
        ("{}/_annotations.coco.json", "{}", ("train", "valid")),
    ],
)
def test_subsets_whose_frames_share_names_keep_their_own_pictures(tmp_path, label_file, pictures, subsets):
    for subset, numbers in zip(subsets, ([0, 1, 2], [7, 8, 9]), strict=True):
        write_coco(tmp_path / label_file.format(subset), tmp_path / pictures.format(subset), numbered(numbers))
    assert numbers_read(read(tmp_path)) == [0, 1, 2, 7, 8, 9]
    (tmp_path / pictures.format(subsets[1]) / "frame_000001.PNG").unlink()
    assert numbers_read(labelled := read(tmp_path)) == [0, 1, 2, 7, 9]
    assert "not found: 1" in notes(labelled)


def test_a_file_that_does_not_say_which_subset_it_is_for_is_refused(tmp_path):
    write_coco(tmp_path / "result.json", tmp_path / "images" / "Train", numbered([0]))
    assert numbers_read(read(tmp_path)) == [0]
    write_picture(tmp_path / "images" / "Validation" / "frame_000000.PNG", 7)
    with pytest.raises(InputError, match=r"is in both .* as in Validation\.json"):
        read(tmp_path)


@pytest.mark.parametrize("form", ["video", "images"])
def test_each_task_of_a_cvat_project_is_a_surgery_with_its_own_frames(tmp_path, form):
    body = ""
    for task, subset, numbers, first in [(1, "Train", [0, 1], 0), (2, "Train", [2, 3], 0), (3, "Test", [7, 8], 7)]:
        attributes = f'task_id="{task}" subset="{subset}"'
        for name, number in numbered(numbers, first).items():
            write_picture(tmp_path / "images" / subset / name, number)
            if form == "images":
                body += cvat_image(name.removesuffix(".PNG"), number, attributes)
        if form == "video":
            body += cvat_track(numbers, first, attributes=attributes)
    write(tmp_path / "annotations.xml", cvat(body))
    labelled = read(tmp_path, leave_out=["Test"])
    assert numbers_read(labelled) == [0, 1, 2, 3, 7, 8]
    assert [picture.surgery for picture in labelled.training] == ["task-1", "task-1", "task-2", "task-2"]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("frame_000000", "frame_000000.PNG"),
        ("op.2.frame", "op.2.frame.bmp"),
        ("Frame.PNG", "frame.png"),
        (unicodedata.normalize("NFC", "Müller/é.png"), unicodedata.normalize("NFD", "müller/é.png")),
        ("/data/upload/3/my%20frame.png", "my frame.png"),
        ("D:\\work\\monday\\0.png", "monday/0.png"),
        ("../../media/upload/0.png", "0.png"),
    ],
)
def test_a_picture_is_found_however_its_name_was_written(tmp_path, written, stored):
    write_picture(tmp_path / "images" / stored, 3)
    write(tmp_path / "annotations.xml", cvat(cvat_image(written, 3)))
    assert numbers_read(read(tmp_path)) == [3]


def test_a_missing_picture_is_not_replaced_by_another_of_the_same_name(tmp_path):
    write_picture(tmp_path / "0.png", 0)
    write(tmp_path / "labels.json", coco({"0.png": 0, "tuesday/0.png": 7}))
    assert numbers_read(labelled := read(tmp_path)) == [0]
    assert "not found: 1" in notes(labelled)


def test_a_linked_folder_is_read_once(tmp_path):
    write_coco(tmp_path / "monday" / "labels.json", tmp_path / "monday", numbered([0, 1]))
    try:
        (tmp_path / "monday" / "all").symlink_to(tmp_path, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    assert numbers_read(read(tmp_path)) == [0, 1]


def write_two_jobs(folder, shift):
    for name, number in numbered(range(6)).items():
        write_picture(folder / "images" / name, number)
    jobs = "".join(f"<segment><start>{a}</start><stop>{b}</stop></segment>" for a, b in ((0, 3), (2, 5)))
    body = cvat_track(range(4)) + cvat_track([2, 3], shift=shift) + cvat_track([4, 5])
    write(folder / "annotations.xml", cvat(body, f"<task><segments>{jobs}</segments></task>"))


def test_overlapping_jobs_give_one_tip_or_their_frames_are_passed_over(tmp_path):
    write_two_jobs(tmp_path, shift=2)
    assert numbers_read(labelled := read(tmp_path)) == [0, 1, 2, 3, 4, 5]
    assert "marked twice, and counts once: 2" in notes(labelled)
    write_two_jobs(tmp_path, shift=12)
    assert numbers_read(labelled := read(tmp_path)) == [0, 1, 4, 5]
    assert "label them differently: 2" in notes(labelled)


def test_jobs_that_were_exported_one_by_one_are_one_surgery(tmp_path):
    for job, numbers in (("job_1", [0, 1, 2]), ("job_2", [2, 3, 4]), ("job_3", [4, 5]), ("other", [7, 8])):
        first = 7 if job == "other" else 0
        for name, number in numbered(numbers, first).items():
            write_picture(tmp_path / job / "images" / name, number)
        write(tmp_path / job / "annotations.xml", cvat(cvat_track(numbers, first, len(job) % 2), "<job/>"))
    labelled = read(tmp_path)
    assert numbers_read(labelled) == [0, 1, 2, 3, 4, 5, 7, 8]
    assert surgeries(labelled) == {"job_1", "other"}


def test_an_outline_that_is_there_twice_gives_one_tip_but_two_instruments_give_two(tmp_path):
    write_picture(tmp_path / "0.png", 0)
    for second, tips in ((shaft(0) + 1, [tip(0)]), (shaft(2), [tip(0), tip(2)])):
        content = coco({"0.png": 0})
        content["annotations"].append({"image_id": 0, "category_id": 2, "segmentation": [second.ravel().tolist()]})
        write(tmp_path / "labels.json", content)
        labelled = read(tmp_path)
        assert next(labelled.stills(labelled.training)).tips == pytest.approx(tips, abs=2)


def test_the_limbus_and_the_instruments_may_be_in_two_files(tmp_path):
    frames = numbered([0, 1])
    write_coco(tmp_path / "a.json", tmp_path, frames, instrument=lambda _: None)
    write(tmp_path / "b.json", coco(frames, limbus=None, instrument=lambda number: number and outlined(number)))
    labelled = read(tmp_path)
    assert [len(still.tips) for still in labelled.stills(labelled.training)] == [0, 1]


@pytest.mark.parametrize(
    "box",
    [
        boxed(1),
        {"bbox": boxed(1)["bbox"], "segmentation": []},
        {"segmentation": [[0, 40, 66, 40, 66, 104, 0, 104, 0, 40]]},
        {"segmentation": [[0, 40, 66, 104]]},
        {"segmentation": [[10, 60, 50, 30, 80, 70, 40, 100]]},
    ],
    ids=["as a polygon", "bare", "closed", "two corners", "turned"],
)
def test_a_box_gives_no_tip_and_its_instrument_is_not_learnt_as_background(tmp_path, box):
    frames = numbered([0, 1])
    for others in (outlined, pointed):
        content = coco(frames, instrument=lambda number, others=others: box if number else others(number))
        write_coco(tmp_path / "labels.json", tmp_path, frames)
        write(tmp_path / "labels.json", content)
        assert numbers_read(labelled := read(tmp_path)) == [0]
        assert "does not say where a tip is: 1" in notes(labelled)
    write(tmp_path / "labels.json", coco(frames, instrument=lambda _: box))
    with pytest.raises(InputError, match="only boxes or lines for cystotome"):
        read(tmp_path)


def test_a_box_does_no_harm_beside_a_tip_or_an_outline(tmp_path):
    write_coco(tmp_path / "labels.json", tmp_path, numbered([0]), instrument=lambda n: pointed(n) | boxed(n))
    assert numbers_read(read(tmp_path)) == [0]
    shapes = (
        f'<polygon label="hook" points="{pairs(shaft(0))}"/><box label="tool" xtl="0" ytl="38" xbr="62" ybr="105"/>'
    )
    write(tmp_path / "annotations.xml", cvat(cvat_image("frame_000000", 0, instrument=shapes)))
    assert numbers_read(labelled := read(tmp_path / "annotations.xml")) == [0]
    assert "Boxes and lines are not used: tool." in labelled.notes


def test_a_box_in_a_file_of_points_leaves_the_tip_to_another_file_s_outline(tmp_path):
    frames = numbered([0, 1])
    write_coco(tmp_path / "b.json", tmp_path, frames)
    write(tmp_path / "a.json", coco(frames, lambda number: boxed(number) if number else pointed(number), limbus=None))
    assert numbers_read(read(tmp_path)) == [0, 1]


def test_a_slender_rectangle_along_a_shaft_is_an_outline(tmp_path):
    corners = {"segmentation": [[-21, 99, 59, 39, 61, 41, -19, 101]]}
    write_coco(tmp_path / "labels.json", tmp_path, numbered([0]), instrument=lambda _: corners)
    assert numbers_read(read(tmp_path)) == [0]


@pytest.mark.parametrize(
    "segmentation",
    [shaft(0).ravel().tolist(), shaft(0).tolist(), {"size": [HEIGHT, WIDTH], "counts": runs(painted(shaft(0)).T)}],
    ids=["flat", "pairs", "run-length"],
)
def test_other_forms_of_a_coco_outline(tmp_path, segmentation):
    write_coco(tmp_path / "c.json", tmp_path, numbered([0]), instrument=lambda _: {"segmentation": segmentation})
    assert numbers_read(read(tmp_path)) == [0]


def test_a_packed_run_length_mask():
    """The text is what pycocotools makes of these two blocks."""
    outlines = coco_outlines({"size": [40, 30], "counts": "c2Q17000ob0QOP^O000^8"})
    extents = [(one.real.min(), one.imag.min(), one.real.max(), one.imag.max()) for one in outlines]
    assert sorted(extents) == [(2, 3, 4, 35), (20, 10, 22, 11)]


def test_a_cvat_mask(tmp_path):
    x, y, width, height = cv2.boundingRect(mask := painted(shaft(3)))
    rle = ", ".join(map(str, runs(mask[y : y + height, x : x + width])))
    shape = f'<mask label="hook" rle="{rle}" left="{x}" top="{y}" width="{width}" height="{height}"/>'
    write_picture(tmp_path / "0.png", 3)
    write(tmp_path / "annotations.xml", cvat(cvat_image("0.png", 3, instrument=shape)))
    assert numbers_read(read(tmp_path)) == [3]


def test_pictures_that_share_an_id_are_refused(tmp_path):
    write_coco(tmp_path / "joined.json", tmp_path, {"a.png": 0, "b.png": 0})
    with pytest.raises(InputError, match=r"a\.png and b\.png both have the id 0"):
        read(tmp_path)


@pytest.mark.parametrize("is_drawn_upright", [True, False])
@pytest.mark.parametrize(("orientation", "suffix"), [*((one, "jpg") for one in range(2, 9)), (6, "png")])
def test_labels_follow_an_exif_turn_whether_or_not_their_tool_did(tmp_path, orientation, suffix, is_drawn_upright):
    rows, columns = as_stored(np.dstack(np.mgrid[:HEIGHT, :WIDTH]), orientation).transpose(2, 0, 1)

    def drawn(x, y):
        return (x, y) if is_drawn_upright else np.argwhere((columns == round(x)) & (rows == round(y)))[0][::-1].tolist()

    write_picture(tmp_path / f"0.{suffix}", 3, orientation)
    point = {"keypoints": [*drawn(tip(3).real, tip(3).imag), 2]}
    limbus = np.array([drawn(x, y) for x, y in LIMBUS])
    write(tmp_path / "result.json", coco({f"0.{suffix}": 3}, lambda _: point, limbus, size=rows.shape[::-1]))
    labelled = read(tmp_path)
    (still,) = labelled.stills(labelled.training)
    assert (still.size_wh, still.tips.tolist()) == ((WIDTH, HEIGHT), [tip(3)])
    assert still.limbus[:2] == pytest.approx((70, 55), abs=1)
    assert "EXIF" in notes(labelled)


def test_keypoints_on_a_picture_of_another_shape_are_refused(tmp_path):
    write_coco(tmp_path / "c.json", tmp_path, numbered([0]), instrument=pointed, size=(HEIGHT, WIDTH))
    with pytest.raises(InputError, match="was labelled at 120x160"):
        read_posed(read(tmp_path).training[0], np.array([tip(0)]), (64, 48))


def write_roboflow(folder, name, subsets):
    for subset, numbers in subsets.items():
        copies = "abc" if subset == "train" else "d"
        names = [f"{name(number)}_jpg.rf.{copy}0.png" for copy in copies for number in numbers]
        frames = {one: index for index, one in enumerate(names)}
        write_coco(folder / subset / "_annotations.coco.json", folder / subset, frames)


def originals(pictures):
    return {picture.image.name.split("_jpg")[0] for picture in pictures}


def test_roboflow_s_copies_of_a_frame_are_on_one_side(tmp_path):
    write_roboflow(tmp_path / "split", "op1_mp4-{}".format, {"train": range(3), "valid": [3], "test": [4]})
    labelled = read(tmp_path / "split", hold_some_out=True)
    assert (originals(labelled.held_out), surgeries(labelled)) == ({"op1_mp4-3", "op1_mp4-4"}, {"op1"})
    assert labelled.caveat

    write_roboflow(tmp_path / "leaky", "photo{}".format, {"train": range(6), "valid": [4]})
    for labelled in (read(tmp_path / "leaky", hold_some_out=True), read(tmp_path / "leaky", leave_out=["valid"])):
        assert (originals(labelled.held_out), len(labelled.held_out)) == ({"photo4"}, 4)
        assert surgeries(labelled) == {"leaky"}

    write_roboflow(tmp_path / "many", lambda n: f"op{n % 4}_MOV-{n}", {"train": range(4), "valid": [4, 7]})
    labelled = read(tmp_path / "many", hold_some_out=True)
    assert (originals(labelled.held_out), labelled.caveat) == ({"op3_MOV-3", "op3_MOV-7"}, None)


@pytest.mark.parametrize("copy", ["f{}_aug1.png", "f{}-flipped.png", "aug_0_f{}.png", "more/f{}_rot90.png"])
def test_a_script_s_copies_of_a_frame_are_on_one_side(tmp_path, copy):
    names = [form.format(number) for number in range(5) for form in ("f{}.png", copy)]
    write_coco(tmp_path / "c.json", tmp_path, {name: index for index, name in enumerate(names)})
    held_out = read(tmp_path, hold_some_out=True).held_out
    assert {picture.image for picture in held_out} == {tmp_path / "f4.png", tmp_path / copy.format(4)}


def test_a_folder_of_copies_is_the_same_surgery(tmp_path):
    for name in ("monday", "monday_augmented", "list_aug_12"):
        write_coco(tmp_path / name / "labels.json", tmp_path / name, numbered([0]))
    assert surgeries(read(tmp_path)) == {"monday", "list_aug_12"}


@pytest.mark.parametrize(
    ("options", "limbus", "instrument"),
    [
        ({"1": "limbus", "2": "cystotome"}, "1", "2"),
        ({"1": "limbus", "2": "cystotome"}, {"1": True}, {"1": False, "2": True}),
        ({"opt1": "Limbus", "opt2": "cystotome"}, "opt1", "opt2"),
        ({"limbus": "where the white begins", "cystotome": ""}, "limbus", "cystotome"),
    ],
)
@pytest.mark.parametrize("form", ["project", "regions beside the attributes"])
def test_via_s_options_go_by_their_names(tmp_path, options, limbus, instrument, form):
    write_picture(tmp_path / "0.png", 2)
    regions = via({"0.png": 2}, limbus, instrument)
    attributes = {"region": {"type": {"type": "radio", "options": options}}, "file": {}}
    if form == "project":
        write(tmp_path / "via.json", {"_via_img_metadata": regions, "_via_attributes": attributes})
    else:
        write(tmp_path / "via.json", regions)
        write(tmp_path / "attributes.json", attributes)
    assert numbers_read(labelled := read(tmp_path)) == [2]
    assert labelled.training[0].regions[1][0] == "cystotome"


@pytest.mark.parametrize(("name", "remedy"), [("1", "give the saved project"), ("Hornhaut", "name it limbus")])
def test_an_eye_under_an_unknown_name_is_not_given_a_tip(tmp_path, name, remedy):
    write_picture(tmp_path / "0.png", 2)
    write(tmp_path / "via.json", via({"0.png": 2}, name, "2"))
    with pytest.raises(InputError, match=f"`{name}` is drawn like an eye.*{remedy}"):
        read(tmp_path)


def test_points_on_an_eye_under_an_unknown_name_are_not_tips(tmp_path):
    write_picture(tmp_path / "0.png", 0)
    write(tmp_path / "a.xml", cvat(cvat_image("0.png", 0, "", f'<points label="rand" points="{pairs(LIMBUS)}"/>')))
    with pytest.raises(InputError, match="`rand` is drawn like an eye"):
        read(tmp_path)


def test_a_picture_with_a_damaged_exif_tag_is_named(tmp_path):
    write_coco(tmp_path / "c.json", tmp_path, {"0.png": 3})
    with Image.open(tmp_path / "0.png") as picture:
        picture.load()
        picture.save(tmp_path / "0.png", exif=b"Exif\0\0MM\0")
    labelled = read(tmp_path)
    with pytest.raises(InputError, match=r"0\.png: .*damaged"):
        numbers_read(labelled)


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


def test_a_supervisely_project(tmp_path):
    write_supervisely(tmp_path)
    labelled = read(tmp_path)
    assert numbers_read(labelled) == [0, 1, 2, 3, 4]
    assert surgeries(labelled) == set(SUPERVISELY_SHAPES)
    assert labelled.notes == ["Frames: 5 to train on, 0 held out."]


@pytest.mark.parametrize(
    "named",
    [
        ["."],
        ["Annotations"],
        ["Annotations/Coco-Annotations"],
        ["Annotations/Images-and-Supervisely-Annotations"],
        ["Annotations/Images-and-Supervisely-Annotations", "Annotations/Coco-Annotations", "."],
        ["Annotations/Coco-Annotations/case_5001", "Annotations/Images-and-Supervisely-Annotations/case_5002/img"],
    ],
)
@pytest.mark.parametrize("coco_file", ["annotations/instances.json", "instances.json"])
def test_each_frame_of_cataract_1k_counts_once_whichever_folder_is_named(tmp_path, named, coco_file):
    for case, numbers in (("case_5001", [0, 1]), ("case_5002", [7, 8])):
        frames = numbered(numbers)
        pictures = tmp_path / "Annotations" / "Images-and-Supervisely-Annotations" / case
        write_coco(tmp_path / "Annotations" / "Coco-Annotations" / case / coco_file, pictures / "img", frames)
        for name, number in frames.items():
            write(pictures / "ann" / f"{name}.json", supervisely(SUPERVISELY_SHAPES["polygon"](number)))
    for _ in ("with the Supervisely files", "without"):
        labelled = read(*(tmp_path / folder for folder in named))
        assert numbers_read(labelled) == [0, 1, 7, 8]
        assert labelled.notes == ["Frames: 4 to train on, 0 held out."]
        (data,) = labelled.data()
        assert ("CC BY" in data.terms, data.videos) == (True, ["cataract1k-5001", "cataract1k-5002"])
        for folder in list(tmp_path.rglob("ann")):
            shutil.rmtree(folder)


def test_a_label_file_of_another_tool_is_named(tmp_path):
    write_coco(tmp_path / "c.json", tmp_path, numbered([0]))
    write(tmp_path / "labelme.json", {"imagePath": "1.png", "shapes": []})
    assert re.search(r"no labels that can be read: 1, such as .*labelme\.json", notes(read(tmp_path)))


def test_a_folder_is_listed_once_however_many_pictures_it_holds(tmp_path, monkeypatch):
    for number in range(20):
        write_picture(tmp_path / "img" / f"{number}.png", 0)
        write(tmp_path / "ann" / f"{number}.json", supervisely(SUPERVISELY_SHAPES["point"](0)))
    listed, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listed.append(folder) or iterdir(folder))
    assert len(read(tmp_path).training) == 20
    assert listed.count(tmp_path / "img") == 1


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
