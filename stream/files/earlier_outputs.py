"""Recognises the results of releases that kept no ledger, so that a rerun after an upgrade can still renew them.

These signatures describe files that are already stored, and must not follow later changes to the formats.
"""

from pathlib import Path

_HEAD_BYTES = 512
_MEASURES = "duration_s,path_length_mm,mean_speed_mm_s,movements,idle_s,smoothness,exits,reentries,area_mm2"
_MEASURES += ",decentration_mm,tracked_fraction,measures_withheld"
_TABLE_HEADINGS = (
    f"folder,source,ended,surgeon,date,kind,start_s,end_s,{_MEASURES},skill_attention,skill_keypoints,skill_withheld"
    ",model,notice,fault",
    f"case,kind,start_s,end_s,surgeon,date,shared,{_MEASURES},attention,keypoints,skill_withheld,bundle,fingerprint"
    ",notice",
    "segment,time_s,x_mm,y_mm,speed_mm_s",
    "video,row,surgeon,start_s,end_s,target,folds,test_fold,method,label,predicted,score,p_2_3,p_4,p_5,unscored",
)
_PAGE_POLICY = b"content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<title>"
_OVERLAY_SIZE_AT, _OVERLAY_SIZE = 0xF0, bytes.fromhex("0258000002580000")  # 600 by 600, in an MP4's track header


def is_from_earlier_release(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    match path.suffix.lower():
        case ".csv":
            return any(head.startswith(f"{heading}\r\n".encode("utf-8-sig")) for heading in _TABLE_HEADINGS)
        case ".html" | ".htm":
            return _PAGE_POLICY in head.replace(b"\r\n", b"\n")
        case ".json":
            is_study = head.startswith(b'{\n  "limits": [')
            is_benchmark = head.startswith(b'{"task": "') and path.parent.name == "results"
            return is_study or is_benchmark
        case ".mp4":
            is_beside_a_report = path.with_name(f"{path.stem}-track.csv").exists()
            return is_beside_a_report and has_overlay_size(head)
        case _:
            return False


def has_overlay_size(head: bytes) -> bool:
    """Whether these first bytes are those of an MP4 laid out as a debrief's overlay is."""
    return head.startswith(_OVERLAY_SIZE, _OVERLAY_SIZE_AT)
