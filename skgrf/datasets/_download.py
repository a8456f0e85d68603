"""Downloading files once, whole and verified."""

import hashlib
import os
import shutil
import tempfile
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

_TIMEOUT_SECONDS = 30


class RemoteFile(NamedTuple):
    """A file at a fixed address, cached under the last part of that address."""

    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def data_folder(data_home: str | os.PathLike | None = None) -> Path:
    """Return `data_home`, or else ``$SKGRF_DATA``, or else ``~/skgrf_data``."""
    return Path(
        data_home or os.environ.get("SKGRF_DATA") or "~/skgrf_data"
    ).expanduser()


def fetch_file(
    remote: RemoteFile, data_home: str | os.PathLike | None, download_if_missing: bool
) -> Path:
    """Return the path of a verified copy. Nothing is written if it is already there."""
    path = data_folder(data_home) / remote.name
    if path.exists():
        if _checksum(path) != remote.sha256:
            raise OSError(
                f"{path} does not have the expected checksum, so it is damaged or is "
                "another file. Remove it to have it downloaded again."
            )
    elif download_if_missing:
        _download(remote, path)
    else:
        raise FileNotFoundError(
            f"{path} is missing. Pass download_if_missing=True, or save {remote.url} "
            "there."
        )
    return path


def _download(remote: RemoteFile, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, so that the final rename is atomic.
        scratch = tempfile.TemporaryDirectory(dir=path.parent)
    except OSError as error:
        raise OSError(
            f"Cannot write to {path.parent} ({error}). Set SKGRF_DATA or data_home to "
            "a folder that you can write to."
        ) from error
    with scratch as folder:
        partial = Path(folder, remote.name)
        _save(remote.url, partial, f"or save the file by hand as {path}")
        if _checksum(partial) != remote.sha256:
            raise OSError(
                f"The download of {remote.url} does not have the expected checksum, "
                "so it was discarded. It may have been cut short: try again."
            )
        partial.replace(path)


def _save(url: str, path: Path, remedy: str) -> None:
    try:
        with (
            urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            path.open("wb") as file,
        ):
            shutil.copyfileobj(response, file)
    except HTTPError as error:
        error.close()
        raise OSError(
            f"The server answered {error.code} for {url}. Try again later, {remedy}."
        ) from error
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise OSError(
            f"Could not download {url} ({error}). You may be offline: check the "
            f"connection, {remedy}."
        ) from error


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
