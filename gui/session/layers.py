"""Which layers of the plots and the results table are visible."""

from typing import NamedTuple


class LayerVisibility(NamedTuple):
    """The visibility of each layer."""

    truth: bool = True
    exact: bool = True
    simulated: bool = True
    sample: bool = True


ALL_LAYERS = LayerVisibility()
SAMPLE_LAYER_ONLY = LayerVisibility(truth=False, exact=False, simulated=False)
SETTING_LAYERS = LayerVisibility(exact=False, simulated=False)
