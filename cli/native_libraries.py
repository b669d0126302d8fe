"""Says plainly when Windows lacks the Visual C++ runtime, which the compiled libraries need."""

import importlib
import sys
import warnings

LIBRARIES = ("onnxruntime", "cv2", "av", "zmq")
RUNTIME_DOWNLOAD = "https://aka.ms/vs/17/release/vc_redist.{processor}.exe"


def check_native_libraries() -> None:
    """On Windows, load the compiled libraries, and exit with the remedy if one of them cannot be loaded.

    Call it before a command imports anything else. It also loads the libraries that only the monitor's child processes
    use, because a failure there would look like a crash.
    """
    if sys.platform != "win32":
        return
    for library in LIBRARIES:
        try:
            # ONNX Runtime warns about the same runtime, without saying where to get it.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", r".*Visual C\+\+")
                importlib.import_module(library)
        except ImportError as error:
            # Python writes these words itself. The rest of the message is in the language of Windows.
            if "DLL load failed" not in str(error):
                raise
            sys.exit(_remedy(library, error))


def _remedy(library: str, error: ImportError) -> str:
    download = RUNTIME_DOWNLOAD.format(processor="arm64" if "ARM64" in sys.version else "x64")
    return (
        "rhexis: The Microsoft Visual C++ runtime seems to be missing or too old."
        f" Install it from {download} and start Rhexis again. ({library}: {str(error).strip()})"
    )
