"""Every method through the official layout, on trials whose gestures and levels are plain to see."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from rich.progress import Progress

from rhexis.configs import load_settings
from rhexis.eval.jigsaws.benchmark import benchmark, choose
from rhexis.eval.jigsaws.dataset import TOOLS, read_task
from rhexis.eval.jigsaws.methods import METHODS
from rhexis.eval.jigsaws.methods.model import Context, Sources
from rhexis.eval.jigsaws.plan import planned
from rhexis.eval.jigsaws.semantic.marks import SHIPPED, Mark, read_marks
from rhexis.eval.jigsaws.semantic.scene import SIZE_WH, Marked, Scene
from rhexis.eval.jigsaws.splits import inner_folds
from rhexis.eval.jigsaws.videos import background
from rhexis.stream import InputError

ALL = [(problem, method) for problem, own in METHODS.items() for method in own]
SPLIT = "Experimental_setup/Needle_Passing/unBalanced/GestureRecognition/UserOut/1_Out/itr_1"
KINEMATICS = "Needle_Passing/kinematics/AllGestures/Needle_Passing_B001.txt"


def plan(root, problem="segmentation", method="gmm-hmm", scheme="louo"):
    return planned(root, [], [problem], [method], [scheme])[0]


def sources(root, **changes):
    settings = load_settings(root / "small.toml")
    settings = settings.model_copy(update={"jigsaws": settings.jigsaws.model_copy(update=changes)})
    return Sources(settings, root / "cache", root / "marks.csv", Progress(disable=True))


@pytest.mark.parametrize(("problem", "method"), ALL)
def test_every_method_finds_what_was_planted_and_never_sees_a_test_label(root_folder, problem, method):
    run, folds, left_out = plan(root_folder, problem, method, "loso")
    record = benchmark(run, folds, left_out, sources(root_folder))
    if problem == "regression":
        assert record["error"] < 0.6 * record["error_of_median"]
    else:
        assert record["micro"] > 85
    assert record["left_out"] == ({} if method == "bof" else {"Needle_Passing_H003": "it has no kinematics"})

    wrong = [
        replace(one, level=0, rating=6, segments=[part._replace(gesture=2) for part in one.segments])
        for one in folds[0].test
    ]
    again = benchmark(run, [folds[0]._replace(test=wrong)], left_out, sources(root_folder))["predictions"]
    assert [one["predicted"] for one in again] == [one["predicted"] for one in record["predictions"][: len(again)]]


@pytest.mark.parametrize("distance", ["martin", "frobenius", "align"])
def test_each_distance_classifies(root_folder, distance):
    assert (
        benchmark(*plan(root_folder, "classification", "lds"), sources(root_folder, lds_distance=distance))["micro"]
        > 85
    )


def test_a_training_fold_chooses_the_setting_that_works(root_folder):
    settings, training = (
        sources(root_folder, evidence_weight=(1e-9, 0.3, 1e-8)).settings.jigsaws,
        plan(root_folder)[1][0].training,
    )
    assert (
        choose(METHODS["segmentation"]["gmm-hmm"], "segmentation", training, Context(settings, "louo"))[
            "evidence_weight"
        ]
        == 0.3
    )
    for rest, held in inner_folds(training, "louo", 3):
        assert not {one.clip.trial.code[0] for one in rest} & {one.clip.trial.code[0] for one in held}


def test_frames_are_counted_as_the_files_count_them(root_folder):
    example = plan(root_folder)[1][0].test[0]
    lines = (root_folder / "Needle_Passing/transcriptions/Needle_Passing_B001.txt").read_text().splitlines()
    runs = [[int(one.lstrip("G")) for one in line.split()] for line in lines]
    assert example.clip.kinematics == pytest.approx(np.loadtxt(root_folder / KINEMATICS)[16 : runs[-1][1]])
    assert example.gestures[runs[0][1] - 17 :][:2].tolist() == [1, 2]
    assert np.count_nonzero(example.gestures == -1) == 16


def test_the_scene_finds_a_new_trials_objects_and_measures_from_the_nearest(root_folder):
    *training, new = (
        one for one in read_task(root_folder, "Needle_Passing").trials.values() if one.kinematics is not None
    )
    marks = [one for one in read_marks(root_folder / "marks.csv") if one.frame is None]

    def seen(trial, tool):
        return trial.kinematics[:, TOOLS[tool]] @ [[4, 0], [0, 3], [1, 1]] + 0.5

    marks += [
        Mark(one.name.casefold(), at, tool, *seen(one, tool)[at])
        for one in training
        for at in (20, 60, 90)
        for tool in TOOLS
    ]
    marked = Marked(SHIPPED, marks, {one.name: background(one.video, SIZE_WH) for one in (*training, new)})
    objects = np.array([one[3:] for one in marks if one.trial == new.name.casefold()]) * SIZE_WH
    # A decoy that looks the same, where no object belongs.
    (x, y), picture = objects[0].round().astype(int), marked.backgrounds[new.name]
    picture[200:221, 20:41] = picture[y - 10 : y + 11, x - 10 : x + 11]
    scene = Scene(training, marked)
    assert scene.objects(new) == pytest.approx(objects, abs=1.5)
    offset = min(seen(new, "right")[7] * SIZE_WH - scene.objects(new), key=np.linalg.norm)
    assert scene.features(new)[7, :3] == pytest.approx([np.linalg.norm(offset), *offset], abs=0.1)
    with pytest.raises(InputError, match="has 1 trials with every object marked, and needs 2"):
        Scene(training[:1], marked)


def test_marks_read_alike_as_a_spreadsheet_saves_them(tmp_path):
    (path := tmp_path / "m.csv").write_text(
        "My marks\n" + SHIPPED.read_text().replace(",", ";").replace(".", ",").upper()
    )
    assert read_marks(path) == read_marks(SHIPPED)
    for row, cause in (
        ("a,,dot,160,120", "row 2: expected"),
        ("a,,left,0,0", "its frame"),
        ("a,5,lfet,0,0", "only the tools"),
        ("a,,b,0,0\na,,b,1,1", "row 3"),
    ):
        path.write_text(f"trial,frame,name,x,y\n{row}")
        with pytest.raises(InputError, match=cause):
            read_marks(path)


@pytest.fixture
def copy(root_folder, tmp_path):
    return shutil.copytree(
        root_folder, tmp_path / "download" / "JIGSAWS", ignore=shutil.ignore_patterns("video", "cache")
    )


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        (KINEMATICS, lambda text: text[:-100], "B001.txt: expected 76 numbers a line"),
        (KINEMATICS, lambda text: "nan " * 76 + "\n" + text, "frame 1 holds something that is no number"),
        (
            "Needle_Passing/transcriptions/Needle_Passing_B001.txt",
            lambda text: text + "9 x G1",
            "line 6: expected two frames",
        ),
        (
            "Needle_Passing/meta_file_Needle_Passing.txt",
            lambda text: text.replace("\tN\t", "\t?\t"),
            "line 1: expected",
        ),
        (
            f"{SPLIT}/Train.txt",
            lambda text: text.replace("C001", "B001"),
            "B001 is listed both to train and to test on",
        ),
        (f"{SPLIT}/Train.txt", lambda _: "", "fewer than two of its trials"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(copy, file, change, cause):
    (copy / file).write_text(change((copy / file).read_text()))
    with pytest.raises(InputError, match=cause):
        plan(copy.parent)


def test_short_kinematics_and_untested_trials_are_told(copy):
    (copy / KINEMATICS).write_text("\n".join((copy / KINEMATICS).read_text().splitlines()[:50]))
    (copy / SPLIT / "Test.txt").write_text("\n".join((copy / SPLIT / "Test.txt").read_text().splitlines()[:2]))
    _, folds, left_out = plan(copy)
    assert len(folds[0].test[0].gestures) == len(folds[0].test[0].clip.kinematics) == 34
    assert left_out == {
        "Needle_Passing_B001 after frame 50": "its kinematics end there",
        "Needle_Passing_B003": "no split tests it",
        "Needle_Passing_H003": "it has no kinematics",
    }


def test_the_command_gathers_its_runs_in_one_report(rhexis, root_folder, tmp_path):
    common = "jigsaws", root_folder, "--config", root_folder / "small.toml", "--out", tmp_path
    (record,) = rhexis.json(
        *common, "--task", "needle-passing", "--problem", "segmentation", "--method", "sc-crf", "--scheme", "LOUO"
    )
    assert [record[key] for key in ("task", "problem", "method", "scheme")] == [
        "Needle_Passing",
        "segmentation",
        "sc-crf",
        "louo",
    ]
    assert (len(record["micro_by_fold"]), record["published"]) == (6, 69.16)
    assert rhexis.json(*common, "--method", "dcc")[0]["scheme"] == "loto"
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in (f"{record['micro']:.1f}", "69.2", "similarity 85.79", "image/svg+xml", "H003"))


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (([], ["skill"], ["lds"], []), "--method lds: expected ksvd-shmm, mfa-hmm, discrete-hmm"),
        ((["Suturing"], [], [], []), "no meta_file_Suturing.txt is below it"),
        ((["sewing"], [], [], []), "--task sewing: expected"),
        (([], [], ["bof"], []), "no split has a trial to test that has video"),
    ],
)
def test_what_cannot_be_run_is_refused_before_any_work(copy, asked, cause):
    with pytest.raises(InputError, match=cause):
        planned(copy, *asked)
