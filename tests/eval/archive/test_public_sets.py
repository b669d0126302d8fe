import csv

import pytest
from openpyxl import Workbook

from rhexis.eval.archive.public_sets import write_manifest
from rhexis.stream import InputError


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return [{name: cell for name, cell in row.items() if cell} for row in csv.DictReader(file)]


def test_cataract_101_is_cut_by_its_phase_table(rhexis, tmp_path):
    changes = {
        1: [(0, 1), (50, 3), (100, 2), (125, 3), (200, 4), (300, 3), (350, 4)],
        2: [(0, 1), (475, 3)],
        3: [(0, 1)],
    }
    files = {
        "set/annotations.csv": "VideoID;FrameNo;Phase\r\n"
        + "".join(f"{v};{f};{p}\r\n" for v, own in changes.items() for f, p in own),
        "set/phases.csv": "Phase;Meaning\n1;Incision\n2;Viscous agent injection\n3;Rhexis\n4;Hydrodissection",
        "set/videos.csv": "VideoID;Frames;FPS;Surgeon;Experience\n1;500;25;4;1\n2;500;25;3;2\n3;500;25;3;2",
        "set/videos/case_1.mp4": "",
    }
    lay_out(tmp_path, files)
    assert "3 rows. Videos not found, to be put beside it: 2" in rhexis.run("import", "cataract-101", "set").stderr
    assert rows_of(tmp_path / "manifest.csv") == [
        {"video": "set/videos/case_1.mp4", "start": "2.0", "end": "8.0", "surgeon": "4", "skill": "novice"},
        {"video": "case_2", "start": "19.0", "end": "20.0", "surgeon": "3", "skill": "expert"},
        {"video": "case_3", "skip": "yes", "surgeon": "3", "skill": "expert"},
    ]
    assert "a new .csv file" in rhexis.refusal("import", "cataract-101", "set")


def test_cataract_1k_leaves_the_ratings_to_fill_in(tmp_path):
    phases = "caseId,comment,frame,endFrame,sec,endSec\n7,Incision,0,60,0.0,1.0\n7,Capsulorhexis,120,630,2.0,10.5\n"
    about = 'caseId,physician,done,date,fps\n7,Zz,0,"2020-01-02 12:04:00",60.000\n'
    lay_out(
        tmp_path, {"case_7/case_7_annotations_phases.csv": phases, "case_7/case_7_video.csv": about, "case_7.mp4": ""}
    )
    assert write_manifest("cataract-1k", [tmp_path], tmp_path / "m.csv") == (1, 0)
    assert (tmp_path / "m.csv").read_text("utf-8-sig").split() == [
        "video,start,end,surgeon,date,cf,rf",
        "case_7.mp4,2.0,10.5,Zz,2020-01-02,,",
    ]


def test_cataract_lmm_gives_both_items_and_the_mean(tmp_path):
    book = Workbook()
    book.active.append(
        ["Video_ID", "Phase", "Motion", "Commencement of Flap", "Circular Completion", "Averaged", "Comment"]
    )
    book.active.append(["SK_0001", "P03", 3, 4.5, 5, 4.25, "=x"])
    book.save(tmp_path / "skill_scores.xlsx")
    lay_out(tmp_path, {"clips/SK_0001.mp4": ""})
    write_manifest("cataract-lmm", [tmp_path], tmp_path / "m.csv")
    assert rows_of(tmp_path / "m.csv") == [{"video": "clips/SK_0001.mp4", "cf": "4.5", "rf": "5", "rating": "4.25"}]


def test_jigsaws_takes_one_task_and_the_left_camera(tmp_path):
    meta = "Needle_Passing_B001\t\tN\t11\t\t1\t2\r\nNeedle_Passing_C002\t\tI\t20\t\t3\t3\r\n\r\n"
    videos = {f"video/Needle_Passing_B001_capture{camera}.avi": "" for camera in (1, 2)}
    lay_out(tmp_path, {"meta_file_Needle_Passing.txt": meta, "meta_file_Suturing.txt": "nonsense", **videos})
    for task, cause in ((None, "one of Needle_Passing, Suturing"), ("Suturing", "got 'nonsense'")):
        with pytest.raises(InputError, match=cause):
            write_manifest("jigsaws", [tmp_path], tmp_path / "m.csv", task)
    write_manifest("jigsaws", [tmp_path], tmp_path / "m.csv", "needle_passing")
    assert rows_of(tmp_path / "m.csv") == [
        {
            "video": "video/Needle_Passing_B001_capture1.avi",
            "start": "0",
            "surgeon": "B",
            "skill": "novice",
            "rating": "11",
        },
        {"video": "Needle_Passing_C002_capture1", "start": "0", "surgeon": "C", "rating": "20"},
    ]


def operations_in(folder):
    """Cataract-101 has a line for each operation in one table, and Cataract-1K has a folder for each."""
    table = folder / "videos.csv"
    return len(rows_of(table) if table.exists() else list(folder.glob("case_*")))


@pytest.mark.parametrize(("name", "folder"), [("cataract-101", "cataract-101"), ("cataract-1k", "cataract-1k-phases")])
def test_the_real_label_files(real_data, tmp_path, name, folder):
    labels = real_data.parent / "label-files" / folder
    write_manifest(name, [labels], tmp_path / "m.csv")
    lengths_s = [float(row["end"]) - float(row["start"]) for row in rows_of(tmp_path / "m.csv")]
    assert (len(lengths_s), min(lengths_s) > 10, max(lengths_s) < 300) == (operations_in(labels), True, True)
