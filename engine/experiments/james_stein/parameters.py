"""The parameters of the James-Stein experiment."""

from typing import Annotated, override

from engine.core.fields import NumberField
from engine.simulation.scenario import SimulationScenario

CAPTIONS = {"plain": "The draw itself", "james-stein": "James-Stein"}
MIN_DIMENSION = 3


class JamesSteinParameters(SimulationScenario):
    name = "james-stein"

    dimension: Annotated[
        int,
        NumberField(
            "Dimension",
            "How many means are estimated at once.",
            "d",
            (MIN_DIMENSION, 200),
            (MIN_DIMENSION, 50),
            is_integer=True,
        ),
    ] = 10
    signal: Annotated[
        float,
        NumberField("Size of each mean", "The true means are plus and minus this, in turn.", "|θⱼ|", (0, 100), (0, 4)),
    ] = 1.0

    @override
    def get_captions(self) -> dict[str, str]:
        return CAPTIONS
