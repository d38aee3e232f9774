"""Reference numpy implementations of the same work: vectorised, with a default generator, on one thread.

Each draws the data, applies the method, and gives the figures with their Monte Carlo errors.
"""

import numpy as np
from numpy.polynomial import legendre
from scipy import special, stats

NODES, NODE_WEIGHTS = legendre.leggauss(72)
GRID, WEIGHTS = (NODES + 1) / 2, NODE_WEIGHTS / 2


def evaluate_sine(x):
    return np.sin(2 * np.pi * x)


def compute_mean_and_error(values, axis=0):
    return values.mean(axis=axis), values.std(axis=axis) / np.sqrt(values.shape[axis])


def summarize_estimates(estimates, truth):
    errors = estimates - truth
    variance = errors.var()
    return (
        errors.mean(),
        variance,
        np.sqrt(variance / len(errors)),
        compute_mean_and_error(errors**2),
        np.histogram(estimates, 100),
    )


def simulate_estimators(draw, estimators, m, repetitions):
    """`estimators` gives the estimates of a matrix of samples."""
    return [
        summarize_estimates(estimates, 1.0)
        for estimates in estimators(draw(np.random.default_rng(1), (repetitions, m)))
    ]


def compute_mean_and_variances(x):
    variance, m = x.var(axis=1), x.shape[1]
    return x.mean(axis=1), variance, variance * m / (m - 1)


def compute_median_and_trimmed_mean(x):
    x, m = np.sort(x, axis=1), x.shape[1]
    return (x[:, (m - 1) // 2] + x[:, m // 2]) / 2, x[:, m // 10 : m - m // 10].mean(axis=1)


def compute_coverage(low, high, truth):
    return (
        compute_mean_and_error((low <= truth) & (truth <= high)),
        (high < truth).mean(),
        (low > truth).mean(),
        compute_mean_and_error(high - low),
    )


def simulate_z_and_t_intervals(m, repetitions):
    x = np.random.default_rng(1).normal(1, 2, (repetitions, m))
    mean, error = x.mean(axis=1), x.std(axis=1, ddof=1) / np.sqrt(m)
    multipliers = special.ndtri(0.975), special.stdtrit(m - 1, 0.975)
    return [compute_coverage(mean - c * error, mean + c * error, 1) for c in multipliers], summarize_estimates(mean, 1)


def simulate_wald_and_wilson(m, repetitions):
    # The engine shows each sample, so this draws the samples too, and not just their counts.
    p, z = (np.random.default_rng(1).random((repetitions, m)) < 0.3).mean(axis=1), special.ndtri(0.975)
    wald, shrink = z * np.sqrt(p * (1 - p) / m), 1 + z**2 / m
    centre, wilson = (p + z**2 / (2 * m)) / shrink, np.sqrt(wald**2 + z**4 / (4 * m**2)) / shrink
    return (
        compute_coverage(p - wald, p + wald, 0.3),
        compute_coverage(centre - wilson, centre + wilson, 0.3),
        summarize_estimates(p, 0.3),
    )


def simulate_scipy_bootstrap(method, m, repetitions):
    rng = np.random.default_rng(1)
    x = rng.exponential(size=(repetitions, m))
    return compute_coverage(
        *stats.bootstrap((x,), np.mean, axis=1, n_resamples=999, method=method, rng=rng).confidence_interval, 1
    )


def simulate_standard_errors(m, repetitions):
    x = np.random.default_rng(1).normal(1, 2, (repetitions, m))
    sd = x.std(axis=1)
    return x.mean(axis=1).std(), summarize_estimates(sd / np.sqrt(m), 1), summarize_estimates(sd / np.sqrt(m - 1), 1)


def simulate_comparison(m, repetitions):
    counts = np.random.default_rng(1).multinomial(m, [0.08, 0.02, 0.05, 0.85], repetitions)
    both, only_a, only_b, _ = counts.T
    a, b = (both + only_a) / m, (both + only_b) / m
    is_disjoint = np.abs(a - b) > special.ndtri(0.975) * (np.sqrt(a * (1 - a) / m) + np.sqrt(b * (1 - b) / m))
    significant = 2 * special.bdtr(np.minimum(only_a, only_b), only_a + only_b, 0.5) <= 0.05
    return [
        compute_mean_and_error(has_winner & side)
        for has_winner in (is_disjoint, significant)
        for side in (a < b, a > b)
    ]


def simulate_vectors(m, repetitions):
    rng = np.random.default_rng(1)
    truth = np.array([1.5, 1])
    x = rng.normal(size=(m, 2))
    y = x @ truth + rng.normal(size=(repetitions, m))
    errors = [y @ np.linalg.solve(x.T @ x + penalty * np.eye(2), x.T).T - truth for penalty in (0, 4)]
    return [(compute_mean_and_error(error), compute_mean_and_error((error**2).sum(axis=1))) for error in errors]


def simulate_james_stein(dimension, repetitions):
    noise, d = np.random.default_rng(1).normal(size=(repetitions, dimension)), np.arange(3, dimension + 1)
    x = 1 + noise
    plain, length, cross_term = (np.cumsum(terms, axis=1)[:, 2:] for terms in (noise**2, x**2, x * noise))
    return compute_mean_and_error(plain), compute_mean_and_error(plain + (d - 2) * (d - 2 - 2 * cross_term) / length)


def decompose_error(predictions, train_errors):
    """Predictions are shaped (sets, grid)."""
    bias_squared, variance = (
        ((predictions.mean(axis=0) - evaluate_sine(GRID)) ** 2) @ WEIGHTS,
        predictions.var(axis=0) @ WEIGHTS,
    )
    return (
        bias_squared,
        variance,
        compute_mean_and_error((predictions - evaluate_sine(GRID)) ** 2 @ WEIGHTS),
        compute_mean_and_error(train_errors),
    )


def draw_fixed_design(m, repetitions):
    x = np.linspace(0, 1, m)
    return x, evaluate_sine(x) + np.random.default_rng(1).normal(0, 0.3, (repetitions, m))


def draw_random_design(m, repetitions):
    rng = np.random.default_rng(1)
    x = rng.random((repetitions, m))
    return x, evaluate_sine(x) + rng.normal(0, 0.3, x.shape)


def simulate_fixed_design_polynomials(m, repetitions):
    x, y = draw_fixed_design(m, repetitions)
    results = []
    for degree in range(13):
        weights, (residuals, *_) = legendre.legfit(2 * x - 1, y.T, degree, full=True)
        results.append(decompose_error(weights.T @ legendre.legvander(2 * GRID - 1, degree).T, residuals / m))
    return results


def simulate_random_design_polynomials(m, repetitions):
    x, y = draw_random_design(m, repetitions)
    results = []
    for degree in range(13):
        fits = [legendre.legfit(2 * row - 1, target, degree, full=True) for row, target in zip(x, y, strict=True)]
        weights, residuals = np.array([fit[0] for fit in fits]), np.array([fit[1][0].sum() for fit in fits])
        results.append(decompose_error(weights @ legendre.legvander(2 * GRID - 1, degree).T, residuals / m))
    return results


def simulate_ridge(penalties, m, repetitions):
    x, y = draw_fixed_design(m, repetitions)
    basis, on_grid = legendre.legvander(2 * x - 1, 15), legendre.legvander(2 * GRID - 1, 15)
    results = []
    for penalty in penalties:
        weights = y @ np.linalg.solve(basis.T @ basis + penalty * np.diag(np.arange(16) > 0), basis.T).T
        results.append(decompose_error(weights @ on_grid.T, ((y - weights @ basis.T) ** 2).mean(axis=1)))
    return results


def simulate_knn_with_cv(counts, folds, m, repetitions):
    x, y = draw_random_design(m, repetitions)

    def predict(x, y, points):
        order = np.abs(points[..., None] - x[:, None]).argsort(axis=2)[..., : max(counts)]
        return np.take_along_axis(y[:, None], order, axis=2).cumsum(axis=2)[..., np.array(counts) - 1] / counts

    held_out = sum(
        ((predict(np.delete(x, fold, 1), np.delete(y, fold, 1), x[:, fold]) - y[:, fold, None]) ** 2).sum(axis=1)
        for fold in np.array_split(np.arange(m), folds)
    )
    curves, training = predict(x, y, GRID[None]), ((predict(x, y, x) - y[..., None]) ** 2).mean(axis=1)
    parts = [decompose_error(curves[..., index], training[:, index]) for index in range(len(counts))]
    return parts, compute_mean_and_error(held_out / m), np.bincount(held_out.argmin(axis=1))


def simulate_mlxtend_polynomials(m, repetitions):
    from mlxtend.evaluate import bias_variance_decomp
    from sklearn.linear_model import LinearRegression

    x, y = draw_random_design(m, 1)
    bases = ([legendre.legvander(2 * points - 1, degree) for points in (x[0], GRID)] for degree in range(13))
    return [
        bias_variance_decomp(
            LinearRegression(), train, y[0], test, evaluate_sine(GRID), "mse", repetitions, random_seed=1
        )
        for train, test in bases
    ]


def simulate_double_descent(capacities, m, repetitions):
    rng = np.random.default_rng(1)
    truth = np.full(100, 0.1)
    results = []
    x = rng.normal(size=(repetitions, m, 100))
    y = (x @ truth + rng.normal(0, 0.2, (repetitions, m)))[..., None]
    for d in map(int, capacities):
        used = x[..., :d]
        weights = (
            np.linalg.solve(used.mT @ used, used.mT @ y) if d < m else used.mT @ np.linalg.solve(used @ used.mT, y)
        )
        errors = np.pad(weights[..., 0], ((0, 0), (0, 100 - d))) - truth
        training = ((y - used @ weights) ** 2).mean(axis=(1, 2))
        results.append(
            (
                errors.mean(axis=0),
                errors.var(axis=0),
                compute_mean_and_error((errors**2).sum(axis=1)),
                compute_mean_and_error(training),
            )
        )
    return results


def simulate_running_means(sizes, m, repetitions):
    means = np.random.default_rng(1).normal(1, 2, (repetitions, m)).cumsum(axis=1) / np.arange(1, m + 1)
    is_outside, columns = np.abs(means - 1) > 0.1, np.array(sizes) - 1
    is_outside_later = np.logical_or.accumulate(is_outside[:, ::-1], axis=1)[:, ::-1]
    return (
        is_outside[:, columns].mean(axis=0),
        is_outside_later[:, columns].mean(axis=0),
        [summarize_estimates(means[:, i], 1) for i in columns],
    )


def simulate_running_medians(sizes, m, repetitions):
    x = np.random.default_rng(1).normal(1, 2, (repetitions, m))
    medians = [np.median(x[:, :size], axis=1) for size in sizes]
    return [((np.abs(median - 1) > 0.1).mean(), summarize_estimates(median, 1)) for median in medians]


def analyze_sample(x, resamples):
    rng = np.random.default_rng(1)
    resampled = rng.choice(x, (resamples, len(x)))
    means, sds = resampled.mean(axis=1), resampled.std(axis=1, ddof=1)
    t = np.quantile((means - x.mean()) / sds, [0.975, 0.025])
    jackknife = (x.sum() - x) / (len(x) - 1)
    z0, z = special.ndtri((means < x.mean()).mean()), special.ndtri([0.025, 0.975])
    bca = special.ndtr(z0 + (z0 + z) / (1 + stats.skew(jackknife) / (6 * np.sqrt(len(x))) * (z0 + z)))
    errors = means.std(), sds.std(), np.median(resampled, axis=1).std()
    return errors, np.quantile(means, [0.025, 0.975, *bca]), x.mean() - x.std(ddof=1) * t


def cross_validate_fit(x, y, folds):
    def compute_squared_error(train, test, degree):
        return ((np.polynomial.Legendre.fit(x[train], y[train], degree)(x[test]) - y[test]) ** 2).sum()

    fold = np.random.default_rng(1).permutation(len(x)) % folds
    return [
        (
            compute_squared_error(..., ..., degree),
            sum(compute_squared_error(fold != k, fold == k, degree) for k in range(folds)),
        )
        for degree in range(9)
    ]


def compare_model_pair(only_a, only_b, both, m):
    rates = np.array([both + only_a, both + only_b]) / m
    return stats.binomtest(only_a, only_a + only_b).pvalue, stats.norm.interval(
        0.95, rates, np.sqrt(rates * (1 - rates) / m)
    )


def load_column(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=1)


def export_estimates(path, repetitions):
    x = np.random.default_rng(1).normal(1, 2, (repetitions, 10))
    np.savetxt(path, np.column_stack([np.arange(repetitions) + 1, *compute_mean_and_variances(x)]), "%.17g", ",")
