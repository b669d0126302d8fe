"""Rated manifests, as people save them."""

import shutil

import numpy as np
import pytest
from openpyxl import Workbook

from rhexis.configs import WHOLE_PICTURE, load_settings
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.archive.marked_tips import read_marked_tips
from rhexis.eval.archive.ratings import agreement, classes_of
from rhexis.eval.phantom.video import write_video
from rhexis.eval.study.inputs.source import Cache
from rhexis.eval.study.inputs.tips import NOMINAL_WIDTH_MM, MarkedSource
from rhexis.stream import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def read(tmp_path):
    for at, name in enumerate("abcd"):
        write_video(tmp_path / f"{name}.mp4", [np.full((32, 32, 3), 50 * at, np.uint8)] * 40, 10)

    def read(content, *columns, name="m.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cohort(tmp_path / name, columns, WHOLE_PICTURE)

    return read


def facts(cohort):
    return [(one.content, one.start_s, one.end_s, one.surgeon_key, one.labels) for one in cohort.samples]


@pytest.mark.parametrize(
    ("cf", "rf", "labels"),
    [
        ([5], [5], (1, 2, 2)),
        ([4], [5], (1, 1, 2)),
        ([5], [4.5], (1, 2, 1)),
        ([4], [4], (0, 1, 1)),
        ([5], [3.5], (0, 2, 0)),
        ([4.5], [4.5], (0, 1, 1)),
        ([2], [3], (0, 0, 0)),
        ([4, 5], [4, 5], (0, 1, 1)),
        ([2, 5, 5], [4, 4, 3], (1, 2, 1)),
    ],
)
def test_the_papers_rule_on_the_raters_median(cf, rf, labels):
    assert classes_of([{"cf": cf, "rf": rf}]) == [dict(zip(("skill", "cf", "rf"), labels, strict=True))]


def test_a_given_skill_stands_and_a_rating_is_split_above_its_median():
    videos = [
        {"skill": [0], "cf": [5], "rf": [5], "rating": [9]},
        {"skill": [0, 1], "rating": [19]},
        {"rating": [20]},
        {"cf": [5]},
    ]
    assert classes_of(videos) == [
        {"skill": 0, "cf": 2, "rf": 2, "rating": 0},
        {"skill": 0, "rating": 0},
        {"rating": 1},
        {"cf": 2},
    ]


def test_agreement_is_krippendorffs_alpha_by_its_definition():
    rng = np.random.default_rng(0)
    units = [(rng.integers(2, 5) + rng.integers(0, 3, rng.integers(1, 5)) / 2).tolist() for _ in range(30)]
    shared = [unit for unit in units if len(unit) > 1]
    values = [value for unit in shared for value in unit]
    observed = sum((a - b) ** 2 / (len(unit) - 1) for unit in shared for a in unit for b in unit) / len(values)
    expected = sum((a - b) ** 2 for a in values for b in values) / len(values) / (len(values) - 1)
    found = agreement("cf", [{"cf": unit} for unit in units])
    assert (found.videos, found.alpha) == (len(shared), pytest.approx(1 - observed / expected))
    assert vars(agreement("cf", [{"cf": [5, 5]}])) == {"item": "cf", "videos": 1, "alpha": None, "same": 1}


def test_a_sheet_as_it_is_really_saved_reads_as_a_clean_one(read, tmp_path):
    clean = read("video,start,end,surgeon,cf,rf\na.mp4,1,3.5,Zoë,4.5,5\nb.mp4,,,Al,3,4\n")
    heading = [
        "Film",
        "From",
        "To",
        "Operator",
        "(6) Capsulorrhexis: Commencement\nof Flap",
        "(7) Circular  Completion",
        "cf",
    ]
    columns = "video=film", "start=From", "To=end", "surgeon=operator", "cf=commencement of flap", "rf=(7)"
    quoted = ";".join(f'"{cell}"' for cell in heading)
    text = f"Ratings 2026;;\r\n\r\n{quoted}\r\na;0:01;00:03,5;ZOË;4,5;5;2\r\n;;;\r\n b ;;n/a;al;3,0;4;2\r\n"
    for encoding in ("cp1252", "utf-16", "utf-8-sig"):
        assert facts(read(text.encode(encoding), *columns)) == facts(clean)
    book = Workbook()
    for row in (["Ratings"], heading, ["a", 1, 3.5, "Zoë", 4.5, 5], ["b", None, None, "Al", 3, 4]):
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    assert facts(read(None, *columns, name="m.xlsx")) == facts(clean)


def test_raters_may_have_rows_or_columns(read):
    long = read("video,rater,cf,rf\na,X,5,5\nb,X,3,3\na,Y,4,5\nb,Y,3,\n")
    wide = read("video,cf X,cf Y,rf X,rf Y\na,5,4,5,5\nb,3,3,3,\n", "cf=cf x", "cf=cf y", "rf=rf x", "rf=rf y")
    assert (facts(long), long.agreements) == (facts(wide), wide.agreements)
    assert [(one.item, one.videos, one.same) for one in long.agreements] == [("cf", 2, 0.5), ("rf", 1, 1)]


def test_segments_parts_and_skipped_rows(read):
    cohort = read(
        "video,case,start,end,skill,skip\na,x,3,,E,\nb,x,,1,E,\nc,,0,2,N,\nc,,2,4,e,\ngone,,,,Intermediate,yes\n"
    )
    assert [(one.name, one.duration_s, one.labels["skill"]) for one in cohort.samples] == [
        ("x", 2, 1),
        ("c from 0:00", 2, 0),
        ("c from 0:02", 2, 1),
    ]
    assert (cohort.skipped, cohort.agreements) == (1, [])


def test_all_faults_are_listed_at_once_by_row(read, tmp_path):
    shutil.copy(tmp_path / "a.mp4", tmp_path / "copy.mp4")
    (tmp_path / "empty.mp4").touch()
    rows = [
        "a,,A,5,5",
        "gone,,A,7,five",
        "b,9,A,4,4",
        "copy,,B,3,3",
        "empty,,B,3,3",
        "c,,B,3,3",
        "c.mp4,,B,3,3",
        "d,,,,",
    ]
    with pytest.raises(InputError) as refusal:
        read("\n".join(["video,end,surgeon,cf,rf", *rows]))
    expected = [
        "rows 2, 5: copy is a duplicate of a",
        "row 3, video: gone: there is no such file",
        "row 3, cf: expected a rating from 1 to 5, got 7",
        "row 3, rf: expected a number, got 'five'",
        "row 4: b.mp4: the end, 0:09, is after the video's end",
        "row 6: ",
        "rows 7, 8: the same video is rated twice",
        "row 9: it has no rating",
        "row 9: `surgeon` is blank",
    ]
    lines = [line.strip() for line in str(refusal.value).splitlines()[1:]]
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ("video,score\na,3", [], "no column is named skill, cf, rf or rating"),
        ("name,skill\na,E", [], "--column video=HEADING"),
        ("video,Attending,skill\na,1,E", [], "seems to name the surgeon"),
        ("video,item a,item b\na,3,3", ["cf=item"], "fits several of `item a`, `item b`"),
        ("video,x\na,3", ["colour=x"], "expected NAME=HEADING"),
        ("video,x\na,3", ["cf=x", "rf=x"], "given already"),
        ("video,skill\na,1", [], "expected expert or novice"),
        ("video,cf\na,0", [], "from 1 to 5"),
        ("video,cf\na,nan\nb,inf", [], "expected a number"),
        ("video,skill\n", [], "lists no video"),
        ("video,start,end,rater,cf\na,1,2,X,4\na,,,Y,5", [], "row 3: it is rated but has no start or end"),
        ("video,start,end,rater,cf\na,1,3,X,4\na,2,4,Y,5", [], "overlap"),
        ("video,skill,fold\na,E,1\nb,N,", [], "row 3: `fold` is blank"),
        ("video,skill,tips\na,E,gone.csv", [], "row 2, tips: .*no such file"),
    ],
)
def test_what_is_ambiguous_is_refused(read, content, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(content, *columns)


def test_surgeons_and_raters_match_whatever_the_form_of_their_accents(read):
    cohort = read("video,surgeon,skill\na,M\xfcller,E\nb,MU\u0308LLER,N")
    assert {one.surgeon_key for one in cohort.samples} == {"m\xfcller"}
    with pytest.raises(InputError, match="rated twice"):
        read("video,rater,cf\na,Zo\xeb,4\na,Zoe\u0308,5")


@pytest.mark.parametrize("x264_params", ["", "tff=1"], ids=["progressive", "interlaced"])
def test_a_frames_number_counts_frames_and_not_fields(read, tmp_path, x264_params):
    write_video(tmp_path / "v.mp4", [np.zeros((64, 64, 3), np.uint8)] * 90, 30, x264_params=x264_params)
    (tmp_path / "tips.csv").write_text("frame,x,y\n" + "".join(f"{at},{at / 2},9\n" for at in range(90)))
    (sample,) = read("video,start,end,skill,tips\nv,1,2.4,E,tips.csv").samples
    settings = load_settings("default")
    reader = MarkedSource(settings.measures, 30, (64, 64)).reader(sample, tmp_path / "bulk")
    pictures = list(Cache(tmp_path, settings.attention, ()).feed(sample, [reader]))
    arrays = reader.send(None)
    assert len(pictures) == (84 if x264_params else 42)
    assert arrays["times_s"][-1] == pytest.approx(89 / 30)
    assert arrays["measures"][1] == pytest.approx(15 * NOMINAL_WIDTH_MM / 64, rel=0.05)


@pytest.mark.parametrize(
    ("content", "by_frame", "moments"),
    [
        ("track,frame_idx,tip.x,tip.y,tip.score\nt0,0,1,2,0.9\nt0,4,3,4,0.8", True, [0, 4]),
        ("Time (ms),X (px),Y (px)\n0,1,2\n500,3,4", False, [0, 0.5]),
        ("frame,time_s,x,y\n0,0:00,1,2\n15,5e-1,3,4", False, [0, 0.5]),
    ],
)
def test_the_spellings_of_a_table_of_tips(write_table, content, by_frame, moments):
    tips = read_marked_tips(write_table(content))
    assert (tips.by_frame, tips.moments.tolist(), tips.places.tolist()) == (by_frame, moments, [[1 + 2j], [3 + 4j]])


def test_marked_tips_in_any_order_with_points_out_of_sight(tmp_path):
    (path := tmp_path / "tips.csv").write_text("Frame;Left X;Left Y;x2;y2;index\n9;1,5;2;-1;-1;7\n3;4;5;6;7;7\n")
    tips = read_marked_tips(path)
    assert (tips.names, tips.by_frame, tips.moments.tolist()) == (("left x", "x2"), True, [3, 9])
    assert np.array_equal(tips.places, [[4 + 5j, 6 + 7j], [1.5 + 2j, np.nan]], equal_nan=True)
    for content, cause in (
        ("t,x,y\n1,2,3", "`time` or `frame`"),
        ("time,a\n1,2", "`x` and `y`"),
        ("time,x,y\n1,a,3", "row 2"),
        ("time,x,y\n1,2,5,3\n2,2,3", "row 2: more cells"),
        ('frame,x,y\n1,"1,200",3\n2,900,3', "thousands or a fraction"),
        ("frame,x,y,visible\n1,2,3,1\n2,0,0,0", "which points to leave out"),
    ):
        path.write_text(content)
        with pytest.raises(InputError, match=cause):
            read_marked_tips(path)
