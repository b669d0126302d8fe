"""Checking the certificate of a source that uses TLS, and saying why it was refused."""

import ssl
from pathlib import Path

from .refusal import Refusal

_MISNAMED = (
    "its TLS certificate was issued for another host name. Use the name that is in the certificate, or give the camera "
    "a certificate for this address"
)
_UNTRUSTED = (
    "its TLS certificate is not trusted, or has expired. If the camera signs its own, save that certificate as a PEM "
    "file and name the file as tls_certificate under [capture] in the site file"
)
_UNTRUSTED_BY_WINDOWS = (
    "Windows does not trust its TLS certificate. If the camera signs its own, import that certificate into Trusted "
    "Root Certification Authorities, with certmgr.msc"
)
# FFmpeg reports a refused certificate as a bare I/O error. Only its log tells the cause, in these words.
_CAUSES = {
    "does not match hostname": _MISNAMED,
    "certificate failed verification": _UNTRUSTED,
    # On Windows, FFmpeg leaves the check to the system, which takes no certificate from a file.
    "SNI or certificate check failed": _MISNAMED,
    "0x80090325": _UNTRUSTED_BY_WINDOWS,  # SEC_E_UNTRUSTED_ROOT
    "0x80090328": "its TLS certificate has expired. Give the camera a new one",  # SEC_E_CERT_EXPIRED
}


def tls_options(certificate: Path | None) -> dict[str, str]:
    """FFmpeg's options to check the certificate and host name, against `certificate` or else the system's."""
    if certificate is not None:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(certificate)
        except OSError:
            raise Refusal(f"tls_certificate under [capture] is not a readable PEM certificate: {certificate}") from None
    # PyAV's Linux wheels look for the system's certificates only where Red Hat keeps them. Python knows the place.
    trusted = certificate or ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": str(trusted)} if trusted else {})


def certificate_fault(errors: list[tuple[int, str, str]]) -> str | None:
    """The cause and its remedy, if these errors show that a certificate was refused."""
    text = " ".join(message for _, _, message in errors)
    return next((cause for words, cause in _CAUSES.items() if words in text), None)
