"""The wording of the James-Stein experiment."""

from typing import override

from engine.core.formatting import format_at_resolution, format_number
from engine.experiments.james_stein.experiment import JamesSteinPlotData
from engine.experiments.james_stein.parameters import CAPTIONS, JamesSteinParameters
from engine.reports.derivations import (
    CURRENT_SETTINGS,
    Derivation,
    DerivationStep,
    format_latex_number,
)
from engine.reports.report import Report
from engine.simulation.results import ResultTable
from engine.simulation.scenario import format_tab_separated


class JamesSteinReport(Report[JamesSteinParameters, JamesSteinPlotData]):
    @override
    def list_formulas(self) -> list[str]:
        return [r"\hat\theta=x", r"\hat\theta=\left(1-\frac{d-2}{|x|^2}\right)x"]

    @override
    def format_summary(self, table: ResultTable) -> str:
        plain, shrunk = (table.get(subject, "risk", self.parameters.dimension).exact for subject in CAPTIONS)
        if plain is None or shrunk is None:
            return ""
        # At θ = 0 the estimate is symmetric about the truth.
        effect = "adds bias, yet" if self.parameters.signal else "adds no bias here, where every true mean is 0, and"
        return (
            f"In {self.parameters.dimension} dimensions the unbiased draw has a total squared error of "
            f"{format_number(plain)} on average. Shrinking it toward 0 {effect} brings that down to "
            f"{format_at_resolution(shrunk, plain - shrunk)}."
        )

    @override
    def format_worked_example(self, plot_data: JamesSteinPlotData) -> str:
        squared_norm = format_number(plot_data.squared_norm, 6)
        factor = format_number(plot_data.shrinkage_factor, 6)
        return "\n".join(
            [
                format_tab_separated("x", plot_data.draw),
                f"factor: 1 − {self.parameters.dimension - 2} / {squared_norm} = {factor}",
                format_tab_separated("James-Stein", plot_data.estimate),
            ]
        )

    @override
    def derive_main_result(self, table: ResultTable) -> Derivation:
        steps = [
            DerivationStep(
                r"\hat\theta=x-g,\quad g=\frac{d-2}{|x|^2}x", "Shrink one draw x from N(θ, I), in d ≥ 3 dimensions."
            ),
            DerivationStep(
                r"\mathrm{risk}=d-2\mathrm{E}[(x-\theta)\cdot g]+\mathrm{E}[|g|^2]",
                "Expand the squared distance from θ. The draw itself has risk d.",
            ),
            DerivationStep(
                r"\mathrm{E}[(x-\theta)\cdot g]=\mathrm{E}\left[\frac{(d-2)^2}{|x|^2}\right]",
                "Integrate by parts against the Gaussian density (Stein's lemma).",
            ),
            DerivationStep(r"|g|^2=\frac{(d-2)^2}{|x|^2}", "The last term is the same."),
            DerivationStep(
                r"\mathrm{risk}=d-\mathrm{E}\left[\frac{(d-2)^2}{|x|^2}\right]", "This is below d at every θ."
            ),
        ]
        d = self.parameters.dimension
        risk = table.get("james-stein", "risk", d).exact
        if risk is not None:
            latex = f"={d}-{format_latex_number(d - risk)}={format_latex_number(risk)}"
            steps.append(DerivationStep(latex, CURRENT_SETTINGS))
        return Derivation("james-stein", "James-Stein lowers the risk", steps)
