"""The citation and co-authorship networks of the Σ-optimality paper."""

import os
import tarfile
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.sparse import csr_array
from sklearn.utils import Bunch

from skgrf.datasets._download import fetch_file
from skgrf.graph import as_adjacency, graph_from_edges

_BASE = (
    "https://raw.githubusercontent.com/yifeim/sigma_opt_codes/"
    "ad01b8658b8455dec23edcad247bfc43a1b2c8f2/data/"
)
_CHECKSUMS = {
    "CORA.mat": "37960a729171f52868e090d6d22dd7b6f9a04944d0c3da60a7665480d082b730",
    "CITESEER.mat": "b7271c92aed978043c91545b2c820925374a13b9b9fc4baa314e3e189ee32ccd",
    "DBLP.mat": "62e27b0f2fa117c4894adf7a5b77727cfe6c248ccc4ccd1bca5886d2da783954",
    "cora.tgz": "3be8a880aae77aa045d333167ccb94848fd75e081cab4250d7f54777db897f89",
    "citeseer.tgz": "36818b2dcd2e66497caec3558c8da1516fcd54baf111c3689e8f9e6e31dc22d6",
}


def fetch_cora(
    *,
    subset: str = "whole",
    data_home: str | os.PathLike | None = None,
    download_if_missing: bool = True,
) -> Bunch:
    """Load the Cora citation network: machine-learning papers in 7 topics.

    Parameters
    ----------
    subset : {"whole", "paper"}, default="whole"
        "whole" has 2,708 nodes in 78 components, with word features. "paper" is the
        graph of Ma, Garnett and Schneider (2013): the largest component, of 2,485
        nodes.
    data_home : path, default=None
        The cache folder. By default ``$SKGRF_DATA``, or else ``~/skgrf_data``.
    download_if_missing : bool, default=True
        If False, a file that is not in the cache raises FileNotFoundError.

    Returns
    -------
    data : sklearn.utils.Bunch
        ``graph``, a csr_array of shape (n_nodes, n_nodes), and ``target``, the class
        numbers. The whole network also has ``target_names``, ``node_names`` and
        ``features``, a csr_array of shape (n_nodes, n_words).

    References
    ----------
    Sen, Namata, Bilgic, Getoor, Gallagher and Eliassi-Rad (2008). Collective
    classification in network data. The LINQS group distributes the data.
    """
    return _fetch_citations("cora", subset, data_home, download_if_missing)


def fetch_citeseer(
    *,
    subset: str = "whole",
    data_home: str | os.PathLike | None = None,
    download_if_missing: bool = True,
) -> Bunch:
    """Load the CiteSeer citation network: computer-science papers in 6 topics.

    The source's 124 self-citations, and 17 links to papers that it lacks, are dropped.

    Parameters
    ----------
    subset : {"whole", "paper"}, default="whole"
        "whole" has 3,312 nodes in 438 components, with word features. "paper" is the
        graph of Ma, Garnett and Schneider (2013): one component of 2,109 nodes.
    data_home : path, default=None
        The cache folder. By default ``$SKGRF_DATA``, or else ``~/skgrf_data``.
    download_if_missing : bool, default=True
        If False, a file that is not in the cache raises FileNotFoundError.

    Returns
    -------
    data : sklearn.utils.Bunch
        As for `fetch_cora`.

    References
    ----------
    Sen, Namata, Bilgic, Getoor, Gallagher and Eliassi-Rad (2008). Collective
    classification in network data. The LINQS group distributes the data.
    """
    return _fetch_citations("citeseer", subset, data_home, download_if_missing)


def fetch_dblp(
    *, data_home: str | os.PathLike | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load the DBLP co-authorship graph of Ma, Garnett and Schneider (2013).

    It has 1,711 authors in 4 research areas, and 2,898 edges weighted by the number
    of joint papers.

    **Terms: this data is for academic use only, and may not be redistributed.**

    Parameters
    ----------
    data_home : path, default=None
        The cache folder. By default ``$SKGRF_DATA``, or else ``~/skgrf_data``.
    download_if_missing : bool, default=True
        If False, a file that is not in the cache raises FileNotFoundError.

    Returns
    -------
    data : sklearn.utils.Bunch
        ``graph``, a csr_array of shape (n_nodes, n_nodes), and ``target``, the class
        numbers.

    References
    ----------
    Ji, Sun, Danilevsky, Han and Gao (2010). The labels are by Gao and Sun.
    """
    return _read_laplacian(_fetch("DBLP.mat", data_home, download_if_missing))


def _fetch(name: str, data_home: str | os.PathLike | None, download: bool) -> Path:
    return fetch_file(_BASE + name, _CHECKSUMS[name], data_home, download)


def _fetch_citations(
    name: str, subset: str, data_home: str | os.PathLike | None, download: bool
) -> Bunch:
    if subset == "paper":
        return _read_laplacian(_fetch(f"{name.upper()}.mat", data_home, download))
    if subset == "whole":
        return _read_archive(_fetch(f"{name}.tgz", data_home, download), name)
    raise ValueError(f'subset must be "whole" or "paper", not {subset!r}.')


def _read_laplacian(path: Path) -> Bunch:
    contents = loadmat(path)
    weights = -csr_array(contents["Laplacian"], dtype=np.float64)
    graph = as_adjacency(weights.maximum(0))
    return Bunch(graph=graph, target=csr_array(contents["labels"]).argmax(axis=0))


def _read_archive(path: Path, name: str) -> Bunch:
    with tarfile.open(path) as archive:
        papers = _read_lines(archive, f"{name}/{name}.content")
        links = [line.split() for line in _read_lines(archive, f"{name}/{name}.cites")]
    names = [line.partition("\t")[0] for line in papers]
    topics = [line.rpartition("\t")[2] for line in papers]
    columns = range(1, papers[0].count("\t"))
    words = csr_array(np.loadtxt(papers, dtype=np.uint8, usecols=columns))
    known = set(names)
    graph = graph_from_edges(filter(known.issuperset, links), nodes=names)
    target_names, target = np.unique(topics, return_inverse=True)
    return Bunch(
        graph=graph.adjacency,
        target=target,
        target_names=target_names,
        node_names=graph.nodes,
        features=words.astype(np.float64),
    )


def _read_lines(archive: tarfile.TarFile, member: str) -> list[str]:
    file = archive.extractfile(member)
    assert file is not None  # the checksum vouches for the archive
    return file.read().decode().splitlines()
