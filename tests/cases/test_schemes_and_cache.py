"""Tagging schemes other than BIO, and a cache of kernels that cannot be written."""

import sys

import pytest

from skgrf import ActiveLearner, KernelCRF, entity_scorer
from tests.test_jit import TOTAL, run, write_package


@pytest.mark.skipif(sys.platform == "win32", reason="There is no limit to set.")
def test_kernels_run_when_the_disk_is_full(tmp_path):
    write_package(tmp_path)
    # Files can be made, but nothing can be written to them.
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, 0)); "
    assert run(full + TOTAL, tmp_path) == ["102", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_kernels_run_when_the_name_of_a_cache_file_is_too_long(tmp_path):
    write_package(tmp_path)
    name = "x" * 240
    (tmp_path / "skgrf" / "caller.py").rename(tmp_path / "skgrf" / f"{name}.py")
    assert run(TOTAL.replace("caller", name), tmp_path) == ["102", "0"]
    assert not list(tmp_path.rglob("x*.nbi"))


SENTENCE = [[{"word": word} for word in ["in", "New", "York", "Oslo"]]]
BIO = ["O", "B-LOC", "I-LOC", "B-LOC"]
IOB1 = ["O", "I-LOC", "I-LOC", "B-LOC"]
BILOU = ["O", "B-LOC", "L-LOC", "U-LOC"]
BIOES = ["O", "B-LOC", "E-LOC", "S-LOC"]


@pytest.mark.parametrize(
    ("constraints", "tags", "message"),
    [
        ("bio", IOB1, 'IOB1.*replace each "I-" that starts one by "B-"'),
        ("bioes", IOB1, 'IOB1.*constraints="bio"'),
        ("bio", BILOU, 'BILOU.*Replace "L-" by "E-".*constraints="bioes"'),
        ("bioes", BILOU, 'BILOU.*Replace "L-" by "E-" and "U-" by "S-"'),
        ("bio", BIOES, 'BIOES.*constraints="bioes"'),
        ("bioes", BIO, 'follow BIO, pass constraints="bio"'),
    ],
)
def test_constraints_name_another_scheme(constraints, tags, message):
    crf = KernelCRF(constraints=constraints)
    with pytest.raises(ValueError, match=message):
        crf.fit(SENTENCE, [tags])
    with pytest.raises(ValueError, match=message):
        ActiveLearner(crf).fit(SENTENCE * 2).teach([0], [tags])


def test_one_wrong_tag_is_not_taken_for_another_scheme():
    tags = [BIO, ["O", "I-LOC", "I-LOC", "O"]]
    with pytest.raises(ValueError, match=r"Sentence 1 .* or change constraints\.$"):
        KernelCRF(constraints="bio").fit(SENTENCE * 2, tags)


def test_entity_scorer_names_bilou():
    crf = KernelCRF().fit(SENTENCE, [BILOU])
    with pytest.raises(ValueError, match=r'BILOU.*Replace "L-" by "E-"'):
        entity_scorer(crf, SENTENCE, [BILOU])


@pytest.mark.parametrize("tags", [IOB1, BIOES])
def test_entity_scorer_finds_the_same_entities_in_other_schemes(tags):
    crf = KernelCRF().fit(SENTENCE, [BIO])
    assert entity_scorer(crf, SENTENCE, [tags]) == 1
