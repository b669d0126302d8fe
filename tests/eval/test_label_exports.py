"""Each labelling tool's exports are read with the right tips, or refused with the reason."""

import re
import shutil
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from rhexis.eval.datasets.annotations.painted import coco_outlines
from rhexis.eval.datasets.keypoints import read_posed
from rhexis.stream import InputError

from .label_exports import (
    HEIGHT,
    LIMBUS,
    SUPERVISELY_SHAPES,
    WIDTH,
    as_stored,
    boxed,
    coco,
    cvat,
    cvat_image,
    cvat_track,
    notes,
    numbered,
    numbers_read,
    outlined,
    painted,
    pairs,
    pointed,
    read,
    runs,
    shaft,
    supervisely,
    surgeries,
    tip,
    via,
    write,
    write_coco,
    write_picture,
    write_supervisely,
    write_two_jobs,
)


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
