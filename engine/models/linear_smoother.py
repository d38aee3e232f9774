"""Theory and shortcuts for a linear smoother at fixed inputs: the fit to f + ε is the fit to f plus the fit to ε.

Nothing here is valid for a model whose `is_linear_smoother` is false.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Array, zero_rounding_errors
from engine.models.base import FittedModel, build_inputs, compute_mean_square
from engine.models.bias_variance import Decomposition, split_into_groups, sum_by_group
from engine.models.quadrature import Quadrature

type FixedInputFitter = Callable[[Array], FittedModel]
"""Fits y, shape (sets, points), at the fixed inputs."""

IMPULSE_BATCH_SIZE = 64


class ExactErrors(NamedTuple):
    """Expected errors by capacity. `bias_squared` and `variance` have shape (capacities, quadrature nodes)."""

    bias_squared: Array
    variance: Array
    train_error: Array
    leave_one_out_error: Array | None


def compute_exact_errors(
    fit: FixedInputFitter, signal: Array, noise_sd: float, quadrature: Quadrature, *, leave_one_out: bool
) -> ExactErrors:
    """Return each error as that of the fit to `signal`, plus σ² times those of the fits to each unit impulse."""

    def compute_errors(y: Array, target: Array | float) -> tuple[Array, Array, Array]:
        fitted = fit(y)
        train_errors = fitted.compute_train_errors()
        held_out = fitted.compute_leave_one_out_residuals() if leave_one_out else None
        held_out_errors = np.full(train_errors.shape, np.nan) if held_out is None else compute_mean_square(held_out)
        return (fitted.predict(build_inputs(quadrature.nodes)) - target) ** 2, train_errors, held_out_errors

    m = len(signal)
    floor = 1e-19 * float(compute_mean_square(quadrature.truth))
    bias_squared, signal_train_error, signal_held_out_error = (
        zero_rounding_errors(errors[0], floor) for errors in compute_errors(signal[None], quadrature.truth)
    )
    impulse_errors = [
        compute_errors(np.eye(min(IMPULSE_BATCH_SIZE, m - start), m, start), 0.0)
        for start in range(0, m, IMPULSE_BATCH_SIZE)
    ]
    variance, noise_train_error, noise_held_out_error = (
        noise_sd**2 * zero_rounding_errors(np.concatenate(errors).sum(axis=0), 1e-19)
        for errors in zip(*impulse_errors, strict=True)
    )
    held_out_error = signal_held_out_error + noise_held_out_error
    return ExactErrors(
        bias_squared,
        variance,
        signal_train_error + noise_train_error,
        None if np.isnan(held_out_error).any() else held_out_error,
    )


class NoiseProjection:
    """Computes the totals of many training sets from their noise's coordinates in `span`, without fitting them.

    The cost per set depends on neither the capacities nor the nodes. Predictions are scaled by the square roots of
    the quadrature weights, so that a squared norm is an integral over x.
    """

    def __init__(
        self, fit: FixedInputFitter, span: Array, signal: Array, noise_sd: float, quadrature: Quadrature
    ) -> None:
        self._noise_sd = noise_sd
        self._basis = np.linalg.qr(np.column_stack([span, signal]))[0]
        basis_fit = fit(self._basis.T)
        self._predictions = noise_sd * np.sqrt(quadrature.weights) * basis_fit.predict(build_inputs(quadrature.nodes))
        predictions = self._predictions.transpose(1, 0, 2)
        # The residuals of an interpolating fit are rounding errors.
        residuals = zero_rounding_errors(basis_fit.compute_residuals().transpose(1, 0, 2), 1e-13)
        signal_residuals = zero_rounding_errors(fit(signal[None]).compute_residuals()[0], 1e-13 * np.abs(signal).max())
        capacity_count = len(signal_residuals)
        self._prediction_products = (predictions @ predictions.mT).reshape(capacity_count, -1)
        self._residual_products = noise_sd**2 * (residuals @ residuals.mT).reshape(capacity_count, -1)
        self._cross_products = 2 * noise_sd * np.vecdot(residuals, signal_residuals[:, None])
        self._signal_squares = np.vecdot(signal_residuals, signal_residuals)

    def compute_totals(self, noise: Array, noise_squares: Array, start: int) -> tuple[Decomposition, Array]:
        """Return the decomposition, and each group's sum of training errors, for the repetitions from `start` on.

        `noise` is standard normal, shape (sets, points), and `noise_squares` is each group's sum of its squares.
        """
        m, rank = self._basis.shape
        coordinates = split_into_groups(noise @ self._basis, start).transpose(1, 0, 2)
        counts = sum_by_group(np.ones(len(noise)), start)
        sums = coordinates.sum(axis=1)
        products = coordinates.mT @ coordinates
        flat_products = products.reshape(len(products), -1)
        predictions = self._predictions.reshape(rank, -1)
        fit_shape = self._predictions.shape[1:]
        decomposition = Decomposition(
            counts,
            (sums @ predictions).reshape(-1, *fit_shape),
            flat_products @ self._prediction_products.T,
            (products.sum(axis=0) @ predictions * predictions).sum(axis=0).reshape(fit_shape),
        )
        residual_squares = (
            np.outer(counts, self._signal_squares)
            + sums @ self._cross_products.T
            + flat_products @ self._residual_products.T
        )
        if rank < m:
            # The noise outside the span is all residual.
            residual_squares += (self._noise_sd**2 * (noise_squares - np.einsum("gii->g", products)))[:, None]
        return decomposition, residual_squares / m
