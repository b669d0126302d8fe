import pytest

from rhexis.stream.redaction import redact, redact_text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rtsp://camera/main;token=hunter2", "rtsp://camera/main"),
        ("http://camera/video;jsessionid=hunter2/live.ts", "http://camera/video"),
        ("http://camera/main#hunter2", "http://camera/main"),
        ("http://camera/live/access_token=hunter2/a.ts", "http://camera/live/access_token=..."),
        ("rtsp://camera/main;token=a@hunter2", "rtsp://..."),
        ("rtsp://nurse:hun;ter2@camera/main", "rtsp://camera/main"),
        ("rtmp://encoder/live/hunter2", "rtmp://encoder/live/..."),
        ("rtmp://encoder/live pubPasswd=hunter2", "rtmp://encoder/live"),
        ("rtsp://camera/channel=1", "rtsp://camera/channel=1"),
    ],
)
def test_a_secret_is_removed_wherever_the_url_holds_it(source, expected):
    assert redact(source) == redact(expected) == expected


def test_urls_within_a_message_are_redacted():
    message = "Error opening 'rtsp://nurse:hunter2@camera/main?key=hunter2': timed out"
    assert redact_text(message) == "Error opening 'rtsp://camera/main': timed out"
