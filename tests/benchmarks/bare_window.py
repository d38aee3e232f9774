"""The baseline for the window: four small pyqtgraph plots. As a script, it exits after one paint."""

import os

import numpy as np
from PySide6.QtWidgets import QApplication

# isort: split
import pyqtgraph as pg


class BareWindow(pg.GraphicsLayoutWidget):
    def __init__(self, size):
        super().__init__(size=size)
        self.curves = [self.addPlot(index // 2, index % 2).plot() for index in range(4)]
        self.rng = np.random.default_rng(1)

    def draw(self):
        for curve in self.curves:
            curve.setData(self.rng.normal(size=100))


if __name__ == "__main__":
    app = QApplication([])
    window = BareWindow((1280, 800))
    window.draw()
    window.show()
    app.processEvents()
    window.repaint()
    os._exit(0)
