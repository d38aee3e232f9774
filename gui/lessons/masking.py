"""Masks the results until a prediction is made, in the window and on a worksheet."""

from engine.lessons.lesson import Step
from gui.plots.axis import HIDDEN_AXIS
from gui.plots.plot import Plot
from gui.session.layers import SAMPLE_LAYER_ONLY, SETTING_LAYERS, LayerVisibility
from gui.views.base import Pane, PaneRole


def get_prediction_layers(step: Step) -> LayerVisibility:
    return SAMPLE_LAYER_ONLY if step.hide_truth else SETTING_LAYERS


def mask_plot(step: Step, pane: Pane, plot: Plot, note: str = "Shown after the run") -> None:
    """Replace `plot` with `note` if `pane` would reveal the answer. Its bounds remain, so the layout is stable."""
    if pane.role is PaneRole.RESULT or (step.hide_plots and pane.role is not PaneRole.SETTING):
        plot.reset_axes("", HIDDEN_AXIS, HIDDEN_AXIS)
        plot.draw_line([0, 1, 1, 0, 0], [0, 0, 1, 1, 0], plot.theme.colours.divider, weight=0.6)
        plot.draw_note(note)
        plot.accessible_texts = [note]
