import gc

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton

from gsbl_app.jobs import Jobs
from gsbl_app.ui import theme
from gsbl_app.ui.main_window import MainWindow
from gsbl_engine.core.dataset import Dataset
from gsbl_engine.project.contents import Entry


@pytest.fixture(scope="session", autouse=True)
def themed(qapp):
    theme.apply(qapp)


@pytest.fixture(scope="module", autouse=True)
def no_sudden_collections():
    """As in the app. A widget that is collected while Qt restyles them all crashes the process."""
    gc.disable()
    yield
    gc.collect()
    gc.enable()


@pytest.fixture(scope="session")
def jobs(qapp):
    """Real workers, shared by all tests because they are slow to start."""
    shared = Jobs()
    yield shared
    shared.close()


@pytest.fixture
def window(qtbot, jobs):
    def finish(window):
        window.close_without_asking()
        window.files.close()

    window = MainWindow(jobs)
    qtbot.addWidget(window, before_close_func=finish)
    window.resize(1280, 720)
    window.show()
    return window


@pytest.fixture
def spirals():
    """Three noisy recordings of x_t = -0.1*x + b*y, y_t = -b*x - 0.1*y, with b = 1, 2 and 3."""
    rng, time = np.random.default_rng(0), np.linspace(0, 10, 201)

    def spiral(b):
        clean = 2 * np.exp((-0.1 - 1j * b) * time)
        x, y = np.array([clean.real, clean.imag]) + 0.02 * rng.standard_normal((2, len(time)))
        return Dataset.from_arrays(f"b{b}", time, {"x": x, "y": y})

    return [spiral(b) for b in (1, 2, 3)]


@pytest.fixture
def filled(window, spirals):
    window.document.start_over(map(Entry, spirals))
    return window


@pytest.fixture
def press(qtbot):
    """Click the visible button that has this text."""

    def press(parent, text):
        def found():
            buttons = parent.findChildren(QAbstractButton)
            return [one for one in buttons if one.text() == text and one.isVisible()]

        qtbot.waitUntil(lambda: bool(found()))
        qtbot.mouseClick(found()[0], Qt.MouseButton.LeftButton)

    return press
