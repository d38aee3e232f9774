"""The wording that the simulated and the real comparison of two classifiers share."""

import math
from collections.abc import Sequence

from engine.core.formatting import format_number
from engine.inference.evaluations import Evaluations, Winner
from engine.inference.model_comparison import MIN_P_VALUE, ComparisonRule
from engine.reports.derivations import Derivation, DerivationStep, format_latex_number
from engine.reports.interval_limits import format_limits

WINNER_NAMES = {Winner.A: "A", Winner.B: "B", Winner.NEITHER: "no winner"}
_VERDICT_TEXTS = {Winner.A: "A wins", Winner.B: "B wins", Winner.NEITHER: "no winner"}


def format_p_value(p_value: float, digits: int = 3) -> str:
    """Return "p = …" to `digits` significant digits, or the upper bound if `p_value` is `MIN_P_VALUE`."""
    return f"p = {format_number(p_value, digits)}" if p_value > MIN_P_VALUE else "p < 10⁻³⁰⁷"


def format_last_test_set(evaluations: Evaluations, rules: Sequence[ComparisonRule]) -> str:
    """Return the worked example for the last test set of `evaluations`, to which `rules` were applied."""
    both, only_a, only_b = evaluations.verdicts.counts[-1]
    lines = [f"both wrong\t{both}", f"only A wrong\t{only_a}", f"only B wrong\t{only_b}"]
    for index, model in enumerate("AB"):
        error_rate = format_number(evaluations.error_rates[-1, index], 6)
        limits = evaluations.lower_limits[-1, index], evaluations.upper_limits[-1, index]
        lower, upper = format_limits(*limits, min_digits=6)
        lines.append(f"{model}: error rate {error_rate}, {evaluations.method.title} interval [{lower}, {upper}]")
    lines.append(f"McNemar: {only_a} against {only_b} gives {format_p_value(evaluations.mcnemar_p_value, 6)}")
    for rule, winner in zip(rules, evaluations.verdicts.winners[-1], strict=True):
        lines.append(f"{rule.title}: {_VERDICT_TEXTS[winner]}")
    return "\n".join(lines)


def derive_paired_difference(only_a: float, only_b: float, m: int, *, relation: str, source: str) -> Derivation:
    """Derive the standard error of the difference of two error rates on one test set of size `m`.

    `only_a` and `only_b` are the probabilities that only that model is wrong. The last step substitutes them after
    the LaTeX `relation`, and gives `source` as its reason.
    """
    variance = max(0.0, only_a + only_b - (only_b - only_a) ** 2)
    variance_text, error_text = format_latex_number(variance), format_latex_number(math.sqrt(variance / m))
    steps = [
        DerivationStep(
            r"d_i=\mathrm{wrong}_B(i)-\mathrm{wrong}_A(i)", "On each test example, the difference is 1, 0 or −1."
        ),
        DerivationStep(
            r"\mathrm{E}[d_i]=b-a", "Only A is wrong with chance a, and only B with chance b. Shared errors cancel."
        ),
        DerivationStep(r"\mathrm{E}[d_i^2]=a+b", "The square is 1 where just one model is wrong, and else 0."),
        DerivationStep(r"\mathrm{Var}(d_i)=a+b-(b-a)^2", "The mean square, less the squared mean."),
        DerivationStep(
            r"\mathrm{SE}(\bar d)=\sqrt{\frac{a+b-(b-a)^2}{m}}",
            "The gap between the two test errors is the mean of m independent differences.",
        ),
        DerivationStep(rf"{relation}\sqrt{{\frac{{{variance_text}}}{{{m}}}}}={error_text}", source),
    ]
    return Derivation("paired-difference", "The SE of a paired difference", steps)
