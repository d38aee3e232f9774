"""The derivation of test error = bias² + variance + noise."""

import math

from engine.reports.derivations import Derivation, DerivationStep, format_latex_number
from engine.simulation.results import ResultTable

GENERAL_STEPS = (
    DerivationStep(
        r"\mathrm{E}[(y-\hat f)^2]", "The test error: the squared error at a new point, over all training sets."
    ),
    DerivationStep(r"=\mathrm{E}[(f-\hat f+\varepsilon)^2]", "The new y is the true curve f plus noise ε."),
    DerivationStep(r"=\mathrm{E}[(\hat f-f)^2]+\sigma^2", "The new noise has mean 0 and is independent of the fit."),
    DerivationStep(
        r"=\mathrm{E}[(\bar f-f)^2]+\mathrm{E}[(\hat f-\bar f)^2]+\sigma^2",
        "Add and subtract the average fit. Deviations from it are 0 on average.",
    ),
    DerivationStep(r"=\mathrm{bias}^2+\mathrm{variance}+\mathrm{noise}", "This holds for squared error only."),
)


def derive_test_error(table: ResultTable, noise_sd: float = 0.0) -> Derivation:
    """Return the derivation. It ends on the lowest test error in `table`, if any, with exact rows preferred."""
    steps = list(GENERAL_STEPS)
    candidates = []
    for row in table:
        if row.quantity != "test_error" or row.at is None or row.value is None:
            continue
        components = [table.get(row.subject, name, row.at) for name in ("bias_squared", "variance")]
        terms = [*(max(item.value, 0.0) for item in components if item.value is not None), noise_sd**2]
        if len(terms) == 3 and math.isfinite(sum(terms)):
            candidates.append((any(item.exact is None for item in components), sum(terms), row.at, terms))
    if candidates:
        is_simulated, total, capacity, terms = min(candidates)
        equation = f"{'+'.join(map(format_latex_number, terms))}={format_latex_number(total)}"
        if is_simulated:
            step = DerivationStep(rf"\approx{equation}", f"At capacity {capacity:g}, roughly, as simulated so far.")
        else:
            step = DerivationStep(f"={equation}", f"At capacity {capacity:g}, with the current settings.")
        steps.append(step)
    return Derivation("test-error", "Test error has three parts", steps)
