"""Estimators of the mean's standard error, σ/√m."""

from typing import ClassVar, override

import numpy as np

from engine.core.arrays import Array
from engine.core.registry import Registry
from engine.distributions.analytic import Distribution, MeanAndVariance
from engine.distributions.populations import Population
from engine.estimators.base import Estimator
from engine.estimators.bootstrap import BootstrapSamples
from engine.estimators.sample_statistics import Samples, SampleStatistics
from engine.estimators.spreads import SdM, SdMMinus1

STANDARD_ERRORS: Registry[Estimator] = Registry("estimator of the standard error")


class PlugIn(Estimator):
    """An estimate of σ, divided by √m."""

    sd_estimator: ClassVar[type[Estimator]]
    targets = ()
    min_sample_size = 2
    inherits_tail_index = True

    @override
    def estimate(self, statistics: SampleStatistics) -> Array:
        result: Array = self.sd_estimator().estimate(statistics) * statistics.m**-0.5
        return result

    @override
    def format_calculation(self, sample: Samples) -> str:
        return f"{self.sd_estimator().format_calculation(sample)} / √{sample.m}"

    @override
    def get_distribution(self, population: Population, m: int) -> Distribution | None:
        distribution = self.sd_estimator().get_distribution(population, m)
        return distribution and distribution.transform_affine(m**-0.5)

    @override
    def compute_moments(self, population: Population, m: int) -> MeanAndVariance:
        return self.sd_estimator().compute_moments(population, m).transform_affine(m**-0.5)


@STANDARD_ERRORS.register
class SeM(PlugIn):
    name = "se-m"
    title = "SE, divisor m"
    latex = r"\widehat{\mathrm{SE}}=\hat\sigma_m/\sqrt{m}"
    sd_estimator = SdM


@STANDARD_ERRORS.register
class SeMMinus1(PlugIn):
    name = "se-m-minus-1"
    title = "SE, divisor m − 1"
    latex = r"\widehat{\mathrm{SE}}=s/\sqrt{m}"
    sd_estimator = SdMMinus1


@STANDARD_ERRORS.register
class SeBootstrap(Estimator):
    name = "se-bootstrap"
    title = "SE, bootstrap"
    latex = r"\widehat{\mathrm{SE}}=\mathrm{SD}(\hat\mu^*_1,\dots,\hat\mu^*_B)"
    targets = ()
    min_sample_size = 2
    inherits_tail_index = True
    uses_bootstrap = True

    @override
    def estimate(self, statistics: SampleStatistics) -> Array:
        assert isinstance(statistics, BootstrapSamples)
        result: Array = np.sqrt(Samples(statistics.shifts).sum_of_squares / (statistics.resample_count - 1))
        return result

    @override
    def format_calculation(self, sample: Samples) -> str:
        return "the SD of the means of the resamples"
