"""The same phantom frames, labelled in each tool's format, must give the same stills."""

import json
import math

import cv2
import numpy as np
import pytest

from rhexis.eval.datasets.annotations.masks import tip_of_mask
from rhexis.eval.datasets.annotations.meaning import role, silhouettes_of, still_of
from rhexis.eval.datasets.labelled import read_labelled
from rhexis.eval.datasets.simulated import PHANTOM_SIZE_WH, phantom_stills
from rhexis.stream import InputError
from rhexis.stream.engine.geometry import Ellipse

WIDTH, HEIGHT = PHANTOM_SIZE_WH
STILLS = {f"{index}.png": still for index, still in enumerate(phantom_stills(2, 3))}


def ring(ellipse):
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    places = (ellipse.long * np.cos(turn) + 1j * ellipse.short * np.sin(turn)) / 2 * np.exp(1j * ellipse.angle_rad)
    return np.column_stack([places.real + ellipse.x, places.imag + ellipse.y])


def outlines(still):
    contours, _ = cv2.findContours((still.instruments > 60).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [contour.ravel().tolist() for contour in contours]


def coco(kind, zoom=1):
    images = [{"id": name, "file_name": name, "width": zoom * WIDTH, "height": zoom * HEIGHT} for name in STILLS]
    categories = [{"id": 1, "name": "Cornea"}, {"id": 2, "name": "Forceps", "keypoints": ["base", "Tip"]}]
    annotations = []
    for name, still in STILLS.items():
        (tip,) = zoom * still.tips
        limbus = {"category_id": 1, "segmentation": [(zoom * ring(still.limbus)).ravel().tolist()]}
        tool = (
            {"keypoints": [5, 5, 2, tip.real, tip.imag, 2]} if kind == "points" else {"segmentation": outlines(still)}
        )
        annotations += [{"image_id": name, **limbus}, {"image_id": name, "category_id": 2, **tool}]
    return json.dumps({"images": images, "categories": categories, "annotations": annotations})


def cvat_shapes(still, extra=""):
    (tip,), (x, y, long, short, angle) = still.tips, still.limbus
    axes = f'rx="{short / 2}" ry="{long / 2}" rotation="{math.degrees(angle) + 90}"'
    return (
        f'<points {extra} label="tip" points="{tip.real},{tip.imag}"/>',
        f'<ellipse {extra} label="limbus" cx="{x}" cy="{y}" {axes}/>',
    )


def cvat_images():
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    images = [f'<image name="{name}" {size}>{"".join(cvat_shapes(still))}</image>' for name, still in STILLS.items()]
    return f'<annotations>{"".join(images)}<image name="unseen.png" {size}/></annotations>'


def cvat_video():
    tips, eyes = zip(*(cvat_shapes(s, f'frame="{n}" outside="0"') for n, s in enumerate(STILLS.values())), strict=True)
    gone = '<points frame="3" outside="1" points="1,1"/>'
    tracks = f'<track label="tip">{"".join(tips)}{gone}</track><track label="limbus">{"".join(eyes)}</track>'
    return f"<annotations>{tracks}</annotations>"


def via(project):
    entries = {}
    for name, still in STILLS.items():
        (tip,), (x, y) = still.tips, ring(still.limbus).T.tolist()
        limbus = {"name": "polygon", "all_points_x": x, "all_points_y": y}
        regions = [
            {"shape_attributes": {"name": "point", "cx": tip.real, "cy": tip.imag}, "region_attributes": {}},
            {"shape_attributes": limbus, "region_attributes": {"note": "", "kind": {"Limbus": True}}},
        ]
        entries[name] = {"filename": name, "regions": regions if project else dict(enumerate(regions))}
    return json.dumps({"_via_settings": {}, "_via_img_metadata": entries} if project else entries)


def write(folder, labels, suffix="json", encoding="utf-8", name="{}.png"):
    for part in ("images", "annotations"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for index, still in enumerate(STILLS.values()):
        (folder / "images" / name.format(index)).write_bytes(cv2.imencode(".png", still.rgb[..., ::-1])[1].tobytes())
    (folder / "annotations" / f"instances.{suffix}").write_text(labels, encoding)
    return folder


def assert_same_stills(folder, tip_px):
    labelled = read_labelled([folder], [], False)
    for read, true in zip(labelled.stills(labelled.training), STILLS.values(), strict=True):
        assert np.array_equal(read.rgb, true.rgb)
        assert read.tips == pytest.approx(true.tips, abs=tip_px)
        assert read.limbus[:4] == pytest.approx(true.limbus[:4], abs=1.5)
        assert abs(math.sin(read.limbus.angle_rad - true.limbus.angle_rad)) < 0.1
        assert read.surgery == folder.name


@pytest.mark.parametrize(
    ("labels", "options", "tip_px"),
    [
        pytest.param(coco("points"), {}, 0.01, id="COCO keypoints"),
        pytest.param(coco("points"), {"encoding": "utf-8-sig"}, 0.01, id="with a byte order mark"),
        pytest.param(coco("points"), {"encoding": "utf-16"}, 0.01, id="in UTF-16"),
        pytest.param(coco("points").replace('name": "0', 'name": "C:\\\\old\\\\0'), {}, 0.01, id="a Windows path"),
        pytest.param(coco("points", zoom=2), {}, 0.5, id="labelled at another size"),
        pytest.param(coco("polygons"), {}, 4, id="COCO polygons"),
        pytest.param(cvat_images(), {"suffix": "xml"}, 0.01, id="CVAT images"),
        pytest.param(cvat_video(), {"suffix": "xml", "name": "frame_{:06}.PNG"}, 0.01, id="CVAT video"),
        pytest.param(via(project=True), {}, 0.01, id="VIA project"),
        pytest.param(via(project=False), {}, 0.01, id="VIA 1 regions"),
    ],
)
def test_every_format_gives_the_same_stills(tmp_path, labels, options, tip_px):
    assert_same_stills(write(tmp_path / "monday", labels, **options), tip_px)


def test_points_and_polygons_in_two_files_are_one_frame(tmp_path):
    folder = write(tmp_path / "monday", coco("polygons"))
    (folder / "annotations" / "person_keypoints.json").write_text(coco("points"))
    assert_same_stills(folder, 0.01)


def test_cadis_masks_give_the_same_stills(tmp_path):
    folder, (x, y) = tmp_path / "monday", np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
    for name, still in STILLS.items():
        regions = [still.instruments > 60, still.pupil.depth(x, y) > 0, still.limbus.depth(x, y) > 0]
        for part, picture in (("Images", still.rgb[..., ::-1]), ("Labels", np.select(regions, [19, 0, 4], 6))):
            (folder / part).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / part / name), picture.astype(np.uint8))
    assert_same_stills(folder, 4)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("{", r"instances\.json: Expecting"),
        ("{}", "holds no labels"),
        (coco("points").replace(f'"width": {WIDTH}, "height": {HEIGHT}', '"width": 4000, "height": 3000'), "a slip"),
        (coco("points").replace('"file_name"', '"name"'), "lacks 'file_name'"),
        (coco("points").replace(".png", ".jpg"), r"0\.jpg: not found"),
        (coco("points").replace('"base", "Tip"', '"a", "b"'), "which of a, b is the tip"),
        (coco("points").replace("5, 5, 2", "NaN, 5, 2"), "not all numbers"),
        (coco("points").replace(f'"width": {WIDTH}', '"width": 999'), "was labelled at 999x"),
        (coco("points").replace('"keypoints": [5', '"segmentation": {"counts": ""}, "keypoints": [5'), "run-length"),
        (coco("points").replace('"keypoints": [5', '"other": [5'), "marks no tip and no instrument"),
    ],
    ids=lambda value: value[:20],
)
def test_faulty_labels_are_refused_with_their_cause(tmp_path, labels, cause):
    with pytest.raises(InputError, match=cause):
        assert_same_stills(write(tmp_path, labels), 1)


@pytest.mark.parametrize(
    ("name", "part"),
    [("cornea1", "limbus"), ("Lens", "ignored"), ("Lens Injector", "instrument"), ("eye_retractors", "ignored")],
)
def test_a_name_has_its_role(name, part):
    assert role(name) == part


@pytest.mark.parametrize("seed", range(10))
def test_the_tip_of_forceps_lies_between_the_ends_of_its_jaws(seed):
    rng, mask = np.random.default_rng(seed), np.zeros((400, 400), np.uint8)
    tip, shaft = complex(*rng.uniform(120, 280, 2)), np.exp(2j * np.pi * rng.random())
    for side in (-1, 1):
        ends = tip + side * 12j * shaft, tip + 600 * shaft
        cv2.line(mask, *((round(end.real), round(end.imag)) for end in ends), 1, 5)
    assert abs(tip_of_mask(mask.view(bool), True, Ellipse(200, 200, 300, 300, 0)) - tip) < 5


def test_a_truth_list_chooses_the_frames_and_may_point_outside_its_folder(tmp_path):
    write(tmp_path / "monday", coco("polygons"))
    (tmp_path / "fold").mkdir()
    limbus = {"x": 1, "y": 2, "long": 30, "short": 20}
    row = {"surgery": "cataract1k-1", "doubt": None, "limbus": limbus, "pupil": None, "tips": [{"x": 3, "y": 4}]}
    (tmp_path / "fold" / "truth.jsonl").write_text(json.dumps(row | {"image": "../monday/images/1.png"}))
    labelled = read_labelled([tmp_path / "fold"], [], False)
    (still,) = labelled.stills(labelled.training)
    assert (still.surgery, still.tips.tolist(), still.limbus.long) == ("cataract1k-1", [3 + 4j], 30)
    assert "CC BY" in labelled.data()[0].terms
    (tmp_path / "monday" / "images" / "1.png").unlink()
    with pytest.raises(InputError, match=r"1\.png: is listed"):
        read_labelled([tmp_path / "fold"], [], False)


def test_a_frame_is_never_on_both_sides(tmp_path):
    for day in range(5):
        write(tmp_path / f"day{day}", coco("points"))
    by_surgery = read_labelled([tmp_path], [], True)
    assert {picture.surgery for picture in by_surgery.held_out} == {"day4"}
    assert by_surgery.data()[0].videos == ["day0", "day1", "day2", "day3"]
    by_frame = read_labelled([tmp_path / "day0", tmp_path / "day1", tmp_path / "day1"], [], True)
    assert (len(by_frame.training), len(by_frame.held_out)) == (5, 1)
    assert (by_surgery.caveat is None, by_frame.caveat is None) == (True, False)
    assert by_frame.held_out[0].image not in {picture.image for picture in by_frame.training}
    with pytest.raises(InputError, match="no surgery day5 among day0"):
        read_labelled([tmp_path], ["day5"], True)


def test_tips_derived_from_the_public_masks_agree_with_their_list(real_data):
    labelled = read_labelled([real_data], ["cadis-02", "cadis-12", "cadis-24", "cataract1k-51*"], False)
    listed = [json.loads(line)["surgery"] for line in (real_data / "truth.jsonl").read_text().splitlines()]
    kept = [name for name in listed if not name.startswith(("cadis-02", "cadis-12", "cadis-24", "cataract1k-51"))]
    assert sorted(picture.surgery for picture in labelled.training) == sorted(kept)
    assert not [video for data in labelled.data() for video in data.videos if video.startswith("cataract1k-51")]
    near = []
    for picture in labelled.training:
        _, tips, limbus, _, doubtful = labelled.listed[picture.image]
        still = still_of(picture)
        near += [np.abs(still.tips - tip).min(initial=999) < 0.03 * limbus.long for tip in tips if not doubtful]
    assert np.mean(near) > 0.9
    assert sum(len(silhouettes_of(picture)) for picture in labelled.pictureless[:100]) > 50
