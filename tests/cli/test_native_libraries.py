"""The message for a missing Visual C++ runtime. Stand-ins fail as the libraries do on such a PC."""

import sys

import pytest

from rhexis.cli.native_libraries import check_native_libraries

LIBRARIES = "onnxruntime", "cv2", "av", "zmq"
WITHOUT_RUNTIME = """
import warnings
warnings.warn("Please install the 2019 Visual C++ runtime and then try again.")
raise ImportError("DLL load failed while importing _core: Das angegebene Modul wurde nicht gefunden.")
"""


@pytest.fixture
def check_on_windows(tmp_path, monkeypatch):
    def check(**sources):
        with monkeypatch.context() as patch:
            patch.syspath_prepend(tmp_path)
            for library in LIBRARIES:
                (tmp_path / f"{library}.py").write_text(sources.get(library, ""))
                # Setting it first makes monkeypatch put things back even where the library had not been imported.
                patch.setitem(sys.modules, library, None)
                del sys.modules[library]
            patch.setattr(sys, "platform", "win32")
            check_native_libraries()

    return check


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("library", LIBRARIES)
def test_whichever_library_fails_the_message_gives_the_remedy(check_on_windows, library):
    with pytest.raises(SystemExit, match=rf"Visual C\+\+ runtime .* Install it from https://aka\.ms/.*\({library}: "):
        check_on_windows(**{library: WITHOUT_RUNTIME})


def test_another_import_error_is_not_blamed_on_the_runtime(check_on_windows):
    with pytest.raises(ModuleNotFoundError):
        check_on_windows(zmq="import a_module_that_is_not_installed")
