import re
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from recordings import record

from gsbl_app.ui.results.next_experiment import NextExperimentTab
from gsbl_app.ui.steps import Step
from gsbl_engine.core.settings import Settings
from gsbl_engine.pipeline import discover
from gsbl_engine.project.contents import Entry


def test_an_ambiguous_result_offers_an_experiment(qtbot, window):
    time, document = np.linspace(0, 8, 101), window.document
    gentle = record(lambda _, z: [z[1], -4 * np.sin(z[0])], [0.3, 0], time, 0.1, names="x")
    document.start_over([Entry(gentle)], Settings(order=2, terms="x; sin(x)"))
    document.add_run(discover([gentle], document.settings), document.inputs)
    window.visit(Step.RESULTS)
    tab = window.pages[Step.RESULTS].viewers.tabs.open(NextExperimentTab)
    alone = replace(document.result, ranking=document.result.ranking[:1])
    assert tab.applies(document.result) and not tab.applies(alone)
    tab.within.setText("y = 0:1")
    qtbot.keyClick(tab.within, Qt.Key.Key_Return)
    assert "not one of x, x_t" in tab.sentence.text() and not window.discovery.running
    tab.within.setText("x = 0:2; x_t = 0")
    qtbot.mouseClick(tab.suggest, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: not window.discovery.running, timeout=120_000)
    assert re.search(r"from x = 1\.\d+ and x_t = 0,", tab.sentence.text()) and not document.stale
    assert "Rival 1" in tab.key.toolTip() and len(tab.plots[0].overlays) >= 4
