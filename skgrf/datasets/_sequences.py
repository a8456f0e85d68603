"""Protein secondary structure, and handwritten words."""

import os
from string import ascii_lowercase

import numpy as np
from scipy.io import loadmat
from sklearn.utils import Bunch

from skgrf.datasets._download import fetch_file

# Each file's address and checksum.
_CB513 = (
    "https://raw.githubusercontent.com/ganggit/deepCRFs/"
    "7b006f3b83e9341afac9c56a7b18980d56ce575d/data/cb513_psiblast.mat",
    "8cc29f01dd9ca63e4174ba285349a90e64b89530f5c5627984b7adc170351ca2",
)
_OCR = (
    "https://raw.githubusercontent.com/remilepriol/sdca4crf/"
    "13e7fbd741f6f4530de1983ca10e1760aa702207/data/ocr.mat",
    "5e633fb396259f7365d4d9060560e45632b9e8c7009338dba133974232113c6e",
)
# The chains of CB513 that are also in RS126.
_RS126 = """
2 19 21 24 27 28 37 38 40 66 67 101 114 118 119 121 125 126 131 136 137 151 166 183
202 203 212 229 250 253 274 277 284 285 291 301 311 334 346 363 364 370 372 378 379
384 385 388 396 397 398 399 400 401 408 410 411 412 413 414 421 422 425 431 434 435
438 440 442 444 445 446 448 449 451 452 454 455 460 461 462 463 469 474 475 476 477
479 480 481 482 483 484 485 486 487 488 489 490 491 492 494 495 496 497 498 499 502
503 504 505 507 508 509 510 511 512
"""


def fetch_cb513(
    *, data_home: str | os.PathLike | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load CB513: 513 protein chains, with each residue's secondary structure.

    Parameters
    ----------
    data_home : path, default=None
        The cache folder. By default ``$SKGRF_DATA``, or else ``~/skgrf_data``.
    download_if_missing : bool, default=True
        If False, a file that is not in the cache raises FileNotFoundError.

    Returns
    -------
    data : sklearn.utils.Bunch
        Lists with one array for each chain. ``data``, of shape (length, 20), holds
        PSI-BLAST profiles scaled to lie from 0 to 1. ``residues``, of the same shape,
        holds the amino acids, one-hot. ``target``, of shape (length,), holds "H"
        (helix), "E" (strand) or "C" (coil).

    References
    ----------
    Cuff and Barton (1999) chose the chains. The labels come from DSSP, by Kabsch and
    Sander.
    """
    cells = loadmat(fetch_file(*_CB513, data_home, download_if_missing))
    inputs, names = cells["X"].ravel(), np.array(["H", "E", "C"])
    return Bunch(
        data=[np.array(x[20:].T, dtype=np.float32, order="C") for x in inputs],
        residues=[np.array(x[:20].T, dtype=np.float32, order="C") for x in inputs],
        target=[names[labels.ravel() - 1] for labels in cells["T"].ravel()],
    )


def fetch_rs126(
    *, data_home: str | os.PathLike | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load the 117 chains of RS126 that are in CB513, which supplies their profiles.

    Parameters
    ----------
    data_home : path, default=None
        The cache folder. By default ``$SKGRF_DATA``, or else ``~/skgrf_data``.
    download_if_missing : bool, default=True
        If False, a file that is not in the cache raises FileNotFoundError.

    Returns
    -------
    data : sklearn.utils.Bunch
        As for `fetch_cb513`.

    References
    ----------
    Rost and Sander (1993) chose the chains; see also `fetch_cb513`.
    """
    whole = fetch_cb513(data_home=data_home, download_if_missing=download_if_missing)
    rows = [int(row) for row in _RS126.split()]
    return Bunch(**{key: [chains[i] for i in rows] for key, chains in whole.items()})


def fetch_ocr_letters(
    *, data_home: str | os.PathLike | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load 6,877 handwritten words, cut into 52,152 letters of 16 by 8 pixels.

    Parameters
    ----------
    data_home : path, default=None
        The cache folder. By default ``$SKGRF_DATA``, or else ``~/skgrf_data``.
    download_if_missing : bool, default=True
        If False, a file that is not in the cache raises FileNotFoundError.

    Returns
    -------
    data : sklearn.utils.Bunch
        ``data``, a list of arrays of shape (length, 128) that hold 0 or 1;
        ``target``, a list of arrays of the letters "a" to "z"; and ``folds``, of
        shape (6877,), each word's standard fold from 0 to 9.

    References
    ----------
    Collected by Kassel (1995), and prepared by Taskar, Guestrin and Koller (2003).
    """
    table = loadmat(fetch_file(*_OCR, data_home, download_if_missing))
    pixels = np.array(table["X"], dtype=np.float32, order="C")
    letters = np.array(["", *ascii_lowercase])[table["y"].ravel()]
    stops = np.flatnonzero(letters == "")  # a blank row ends each word
    starts = np.concatenate([[0], stops[:-1] + 1])
    words = list(map(slice, starts, stops))
    return Bunch(
        data=[pixels[word] for word in words],
        target=[letters[word] for word in words],
        folds=table["fold"].ravel()[starts].astype(int),
    )
