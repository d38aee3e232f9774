"""The `ViewBox` is the one source of the transform for marks, ticks, hit-testing and pyqtgraph items."""

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from gui.plots.axis import Axis
from gui.plots.canvas import Canvas
from gui.plots.plot import Plot
from gui.plots.viewport import Edge

SIZE = (600, 400)
RED = "#ff0000"


@pytest.fixture
def plot(qapp, qtbot):
    widget = pg.GraphicsView()
    qtbot.addWidget(widget)
    plot = Plot()
    widget.addItem(plot)
    plot.setGeometry(QRectF(0, 0, *SIZE))
    yield plot
    widget.close()


def find_red_bounds(plot):
    """Return the bounding rectangle of the red pixels of the rendered `plot`."""
    image = QImage(*SIZE, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        plot.scene().render(painter, QRectF(image.rect()), QRectF(image.rect()))
    rows, columns = np.nonzero(np.frombuffer(image.constBits(), np.uint32).reshape(SIZE[::-1]) == QColor(RED).rgb())
    return QRectF(QPointF(columns.min(), rows.min()), QPointF(columns.max() + 1, rows.max() + 1))


def get_position(plot, x_fraction, y_fraction):
    area = plot.viewport.area
    return QPointF(area.left() + x_fraction * area.width(), area.bottom() - y_fraction * area.height())


def draw_point(plot, x_axis, y_axis, x, y):
    def draw(plot):
        plot.reset_axes("Title", x_axis, y_axis)
        plot.draw_markers(x, y, RED, radius=5, name="point")
        plot.add_drag_handle(lambda x, y: None, x=x, y=y)

    plot.draw_with(draw)


def assert_point_at(plot, x_fraction, y_fraction):
    expected = get_position(plot, x_fraction, y_fraction)
    assert find_red_bounds(plot).center().toTuple() == pytest.approx(expected.toTuple(), abs=1)
    assert plot.find_drag_handle(expected) is not None
    assert plot.format_tooltip(expected).startswith("point: ")


@pytest.mark.parametrize(
    ("axis", "quarter_value", "view_range"),
    [
        (Axis(-2, 6), 0, [-2, 6]),
        (Axis(8, 0), 6, [0, 8]),
        (Axis(1, 1e4, log=True), 10, [0, 4]),
        (Axis(100, 0.01, log=True), 10, [-2, 2]),
        (Axis(1e12 - 1, 1e12 + 1), 1e12 - 0.5, [1e12 - 1, 1e12 + 1]),
        (Axis(-1e12 - 1, -1e12 + 1), -1e12 - 0.5, [-1e12 - 1, -1e12 + 1]),
        (Axis(0, 4e-250), 1e-250, [0, 4e-250]),
        (Axis(-2e300, 2e300), -1e300, [-2e300, 2e300]),
    ],
)
def test_view_box_holds_range_and_transform_round_trips(plot, axis, quarter_value, view_range):
    draw_point(plot, axis, axis, quarter_value, quarter_value)
    assert plot.viewport.view_box.viewRange() == [view_range, view_range]
    assert plot.x_axis == plot.y_axis == axis
    assert_point_at(plot, 0.25, 0.25)
    errors = np.subtract(plot.viewport.map_to_data(get_position(plot, 0.25, 0.25)), quarter_value)
    assert np.abs(errors).max() <= 1e-9 * abs(axis.high - axis.low)


def test_range_near_float_limit_is_clipped(plot):
    draw_point(plot, Axis(0, 1.7e308), Axis(1e308, 1.7e308), 5e305, 1e306)
    assert_point_at(plot, 0.5, 0.5)


def test_set_range_moves_marks_ticks_and_hit_testing_together(plot, monkeypatch):
    draw_point(plot, Axis(0, 100), Axis(1, 1e4, log=True), 25, 10)
    old_position = get_position(plot, 0.25, 0.25)
    text_centres = {}

    def record_text(canvas, x, y, text, colour, *, size=12, bold=False):
        text_centres[text] = (x + canvas.measure_text(text, size=size) / 2, y)

    monkeypatch.setattr(Canvas, "add_text", record_text)
    plot.viewport.view_box.setRange(xRange=(22, 26), yRange=(-2, 2))
    assert_point_at(plot, 0.75, 0.75)
    position = get_position(plot, 0.75, 0.75)
    assert plot.viewport.map_to_data(position) == pytest.approx((25, 10))
    assert (text_centres["25.0"][0], text_centres["10"][1]) == pytest.approx(position.toTuple())
    assert plot.find_drag_handle(old_position) is None


def test_zoom_lasts_until_different_range_is_requested(plot):
    draw_point(plot, Axis(0, 8), Axis(8, 0), 3, 3)
    plot.viewport.view_box.scaleBy((0.5, 0.5))
    draw_point(plot, Axis(0, 8), Axis(8, 0), 3, 3)
    assert_point_at(plot, 0.25, 0.75)
    draw_point(plot, Axis(0, 6), Axis(6, 0), 3, 3)
    assert_point_at(plot, 0.5, 0.5)


@pytest.mark.parametrize("y_axis", [Axis(-5, 5), Axis(5, -5)])
@pytest.mark.parametrize("x_range", [None, (15, 45)])
def test_image_item_in_data_coordinates_aligns_with_marks(plot, y_axis, x_range):
    def draw(plot):
        plot.reset_axes("Title", Axis(10, 50, "x"), y_axis)
        plot.draw_rectangles(20, 1, 30, 4, RED)

    plot.draw_with(draw)
    if x_range:
        plot.viewport.view_box.setXRange(*x_range)
    expected = find_red_bounds(plot)
    image = pg.ImageItem(np.full((2, 2, 3), (255, 0, 0), np.uint8), levels=(0, 255), rect=QRectF(20, 1, 10, 3))
    plot.viewport.view_box.addItem(image)
    plot.canvas.hide()
    assert find_red_bounds(plot).getCoords() == pytest.approx(expected.getCoords(), abs=1)


def test_edge_coordinates_and_offsets_do_not_depend_on_range(plot):
    def draw(plot):
        plot.reset_axes("", Axis(9, 3), Axis(1, 100, log=True))
        plot.draw_markers(Edge.LEFT, Edge.TOP, RED, radius=5, offset=(20, -30))

    plot.draw_with(draw)
    expected = plot.viewport.area.topLeft() + QPointF(20, 30)
    assert find_red_bounds(plot).center().toTuple() == pytest.approx(expected.toTuple(), abs=1)


def test_equal_scales_gives_same_pixels_per_unit_on_both_axes(plot):
    plot.draw_with(lambda plot: plot.reset_axes("", Axis(0, 1), Axis(-3, 3), equal_scales=True))
    viewport = plot.viewport
    assert np.diff(viewport.map_x_to_pixels([0, 1])) == pytest.approx(np.diff(viewport.map_y_to_pixels([1, 0])))
