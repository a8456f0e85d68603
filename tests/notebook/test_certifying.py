"""A certification in the widget, and its plot."""

import pytest
from sklearn.base import clone

from skgrf.notebook import CertificationDisplay, LabelingWidget
from tests.active.certification.pools import X, Y, finish, sampling, start
from tests.notebook.page import Page, shown


def test_a_job_is_finished_in_the_widget_across_a_restart(path):
    learner = start(path)
    assert "certify" not in shown(LabelingWidget(learner))["modes"]
    with pytest.raises(ValueError, match=r"learner\.certify"):
        LabelingWidget(learner, mode="certify")
    learner.certify(accuracy=0.9)
    page = Page(LabelingWidget(learner))
    assert page["mode"] == "certify"
    assert "to go (a forecast)" in page["progress"]
    for _ in range(3):
        page.give(Y[page["row"]])
    row = page["row"]
    learner.close()
    page = Page(LabelingWidget(learner := clone(learner).fit(X)))
    assert page["row"] == row
    page.type(["Skip"])
    while page["row"] is not None:
        page.give(Y[page["row"]])
    assert page["title"] == "Certified"
    assert page["content"][0]["text"] == learner.certifications_[-1].summary()


@pytest.mark.parametrize("mode", ["certify", "query"])
def test_evidence_gets_no_suggestion(mode):
    def guess():
        widget = LabelingWidget(learner, mode=mode)
        return widget._controller.editor.question.guess

    learner = start()
    learner.certify(accuracy=0.999)
    assert guess() is not None
    sampling(learner)
    assert guess() is None


def test_too_many_skips_are_explained():
    learner = start()
    learner.certify(accuracy=0.999)
    page = Page(LabelingWidget(learner)).type(["Skip"])
    assert "Too many rows are skipped: 1." in page["content"][0]["text"]
    assert page.type(["Undo"])["row"] is not None


def test_the_plot_shows_the_forecast_until_the_job_is_done():
    job = sampling(start())
    names = [
        e.get_label() for e in CertificationDisplay.from_certification(job).ax_.lines
    ]
    assert names == ["proved", "goal", "rough forecast"]
    display = CertificationDisplay.from_certification(finish(job))
    assert len(display.ax_.lines) == 2
    assert display.line_.get_ydata()[-1] == job.bound
