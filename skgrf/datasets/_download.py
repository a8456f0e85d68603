"""Downloading files once, whole and verified."""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import urlopen

_TIMEOUT_SECONDS = 30


def fetch_file(
    url: str, sha256: str, data_home: str | os.PathLike | None, download: bool
) -> Path:
    """Return the path of a verified copy. Nothing is written if it is already there."""
    folder = Path(data_home or os.environ.get("SKGRF_DATA") or "~/skgrf_data")
    path = folder.expanduser() / url.rpartition("/")[2]
    if path.exists():
        if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise OSError(
                f"{path} does not have the expected checksum, so it is damaged or is "
                "another file. Remove it to have it downloaded again."
            )
        return path
    if not download:
        raise FileNotFoundError(
            f"{path} is missing. Pass download_if_missing=True, or save {url} there."
        )
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise OSError("it does not have the expected checksum")
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError):
            error.close()
        raise OSError(
            f"Could not download {url} ({error}). If you are not offline, try again, "
            f"or save the file by hand as {path}."
        ) from error
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as beside:  # so the rename is atomic
            Path(beside, path.name).write_bytes(content)
            Path(beside, path.name).replace(path)
    except OSError as error:
        raise OSError(
            f"Cannot write to {path.parent} ({error}). Set SKGRF_DATA or data_home to "
            "a folder that you can write to."
        ) from error
    return path
