"""L-BFGS and its L1 variant reach the optima that closed forms and SciPy give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special

from zengo import InputError
from zengo.base.parallel import Workers
from zengo.optim.lbfgs import LbfgsSettings, minimise

SIZE = 23  # It is no multiple of a SIMD vector's length, so there is padding.
RNG = np.random.default_rng(0)
DESIGN = RNG.normal(size=(80, SIZE))
TARGETS = DESIGN[:, :4] @ [2, -1, 0.5, 3] + RNG.normal(size=80)


def least_squares(weights):
    residuals = DESIGN @ weights - TARGETS
    return residuals @ residuals / 2, DESIGN.T @ residuals


def logistic(weights):
    margins = np.sign(TARGETS) * (DESIGN @ weights)
    gradient = -DESIGN.T @ (np.sign(TARGETS) * special.expit(-margins))
    return np.logaddexp(0, -margins).sum(), gradient


def separable_quadratic(curvatures, centres):
    def loss(weights):
        offsets = weights - centres
        return curvatures @ offsets**2 / 2, curvatures * offsets

    return loss


def run(loss, start=None, scale=None, n_jobs=1, **settings):
    """Minimise a function that returns its value and gradient. Return the iterations too."""
    start = np.zeros(SIZE) if start is None else start
    scale = np.ones(len(start)) if scale is None else scale
    iterations = []

    def objective(weights, gradient):
        value, own_gradient = loss(weights.astype(float))
        gradient += own_gradient
        return value

    def report(iteration):
        iterations.append(iteration._replace(weights=iteration.weights.astype(float)))

    settings = LbfgsSettings(**{"delta": 0} | settings)
    with Workers(n_jobs) as workers:
        return minimise(objective, start, scale, settings, workers, report), iterations


def scipy_minimum(loss, c1, c2):
    """Write each weight as the difference of two that are not negative, which makes L1 smooth."""

    def split_objective(halves):
        weights = halves[:SIZE] - halves[SIZE:]
        value, gradient = loss(weights)
        gradient = gradient + 2 * c2 * weights
        penalties = c1 * halves.sum() + c2 * weights @ weights
        return value + penalties, np.append(c1 + gradient, c1 - gradient)

    result = optimize.minimize(
        split_objective,
        np.zeros(2 * SIZE),
        jac=True,
        bounds=[(0, None)] * (2 * SIZE),
        options={"ftol": 1e-15, "gtol": 1e-10},
    )
    return result.x[:SIZE] - result.x[SIZE:], result.fun


@pytest.mark.parametrize("num_memories", [1, 6, 40])
def test_ridge_regression_has_its_closed_form(num_memories):
    result, _ = run(least_squares, c2=3, num_memories=num_memories)
    expected = np.linalg.solve(DESIGN.T @ DESIGN + 2 * 3 * np.eye(SIZE), DESIGN.T @ TARGETS)
    assert_allclose(result.weights, expected, atol=1e-4)
    assert result.reason.startswith("converged")


def test_l1_on_a_separable_quadratic_is_soft_thresholding():
    curvatures = np.linspace(0.5, 4, SIZE)
    centres = np.linspace(-2, 2, SIZE)
    # Every weight starts on the wrong side of zero.
    result, _ = run(separable_quadratic(curvatures, centres), start=-centres, c1=1.5, c2=0.25)
    shrunk = np.sign(centres) * np.maximum(curvatures * abs(centres) - 1.5, 0)
    assert_allclose(result.weights, shrunk / (curvatures + 2 * 0.25), atol=1e-3)
    assert_array_equal(result.weights == 0, shrunk == 0)


@pytest.mark.parametrize(("c1", "c2"), [(0, 0.5), (2, 0), (1, 0.1)])
def test_logistic_regression_agrees_with_scipy(c1, c2):
    result, _ = run(logistic, c1=c1, c2=c2)
    weights, loss = scipy_minimum(logistic, c1, c2)
    assert result.loss == pytest.approx(loss, rel=1e-6)
    assert_allclose(result.weights, weights, atol=2e-3)
    assert_array_equal(result.weights == 0, weights == 0)


def test_it_follows_rosenbrocks_curved_valley():
    def rosenbrock(weights):
        return optimize.rosen(weights), optimize.rosen_der(weights)

    result, _ = run(rosenbrock, start=np.array([-1.2, 1]), c2=0)
    assert_allclose(result.weights, [1, 1], atol=1e-3)


def test_each_direction_is_that_of_bfgs_on_the_latest_pairs():
    memories = 3
    _, iterations = run(logistic, c2=0, num_memories=memories, max_iterations=7)
    points = np.array([np.zeros(SIZE), *(iteration.weights for iteration in iterations)])
    gradients = np.array([logistic(point)[1] for point in points])
    steps = np.diff(points, axis=0)
    changes = np.diff(gradients, axis=0)
    for now in range(1, len(iterations)):
        inverse_hessian = np.eye(SIZE) * (steps[now - 1] @ changes[now - 1])
        inverse_hessian /= changes[now - 1] @ changes[now - 1]
        for pair in range(max(now - memories, 0), now):
            step = steps[pair]
            change = changes[pair]
            projection = np.eye(SIZE) - np.outer(step, change) / (step @ change)
            inverse_hessian = projection @ inverse_hessian @ projection.T
            inverse_hessian += np.outer(step, step) / (step @ change)
        expected = -iterations[now].linesearch_step * inverse_hessian @ gradients[now]
        assert_allclose(steps[now], expected, atol=1e-4)


def test_a_scale_shortens_the_search_and_leaves_the_optimum():
    curvatures = np.geomspace(1, 1000, SIZE)
    centres = np.linspace(-1, 1, SIZE)
    loss = separable_quadratic(curvatures, centres)
    _, unscaled_iterations = run(loss, c2=0.5)
    result, iterations = run(loss, scale=curvatures**-0.5, c2=0.5)
    assert_allclose(result.weights, curvatures * centres / (curvatures + 1), atol=1e-4)
    assert 4 * len(iterations) < len(unscaled_iterations)


def test_iterations_describe_their_weights_and_always_descend():
    result, iterations = run(logistic, c1=1, c2=0.1, max_iterations=8)
    assert result.reason == "reached max_iterations"
    assert [iteration.num for iteration in iterations] == list(range(1, 9))
    assert (np.diff([iteration.loss for iteration in iterations]) < 0).all()
    for iteration in iterations:
        weights = iteration.weights
        loss, gradient = logistic(weights)
        gradient += 0.2 * weights
        least_subgradient = np.where(
            weights == 0, np.maximum(abs(gradient) - 1, 0), gradient + np.sign(weights)
        )
        assert iteration.loss == pytest.approx(loss + abs(weights).sum() + 0.1 * weights @ weights)
        assert iteration.feature_norm == pytest.approx(np.linalg.norm(weights))
        assert iteration.error_norm == pytest.approx(np.linalg.norm(least_subgradient), rel=1e-4)
        assert iteration.active_features == np.count_nonzero(weights)


def test_it_stops_at_the_first_small_gradient():
    result, iterations = run(logistic, epsilon=0.05)
    is_small = [x.error_norm <= 0.05 * max(1, x.feature_norm) for x in iterations]
    assert is_small.index(True) == len(iterations) - 1
    assert "epsilon" in result.reason


def test_it_stops_after_the_first_period_of_little_gain():
    result, iterations = run(logistic, period=2, delta=0.01)
    losses = np.array([iteration.loss for iteration in iterations])
    is_slow = losses[:-2] - losses[2:] < 0.01 * losses[2:]
    assert np.flatnonzero(is_slow).tolist() == [len(is_slow) - 1]
    assert "delta" in result.reason


def test_a_misleading_gradient_ends_the_search_where_it_began():
    result, iterations = run(lambda weights: (1 + weights.sum(), -np.ones(SIZE)), c2=0)
    assert "no step improves" in result.reason
    assert not iterations
    assert not result.weights.any()


def test_the_line_search_backs_away_from_an_infinite_loss():
    def walled(weights):
        loss = np.inf if weights[0] > 0.2 else (weights[0] - 0.15) ** 2
        return loss, 2 * (weights - 0.15)

    result, iterations = run(walled, start=np.zeros(1), c2=0)
    assert iterations[0].linesearch_trials == 2
    assert_allclose(result.weights, [0.15], atol=1e-5)


def test_threads_change_no_bit_of_a_vector_that_is_sharded():
    size = 300_001
    centres = np.sin(np.arange(size))
    loss = separable_quadratic(np.linspace(1, 2, size), centres)
    alone, together = (
        run(loss, np.zeros(size), n_jobs=n_jobs, c1=0.5, c2=0, max_iterations=12)[0]
        for n_jobs in (1, 3)
    )
    assert_array_equal(alone.weights, together.weights)
    expected = np.sign(centres) * np.maximum(abs(centres) - 0.5 / np.linspace(1, 2, size), 0)
    assert_allclose(alone.weights, expected, atol=1e-3)


def test_a_start_that_is_not_finite_is_refused():
    with pytest.raises(InputError, match="not finite at the starting weights"):
        run(lambda weights: (np.nan, weights))
    with pytest.raises(InputError, match="gradient overflowed"):
        run(lambda weights: (0.0, np.full(SIZE, 1e30)))


@pytest.mark.parametrize(
    ("name", "value"),
    [("c1", -1), ("c2", np.nan), ("delta", "0.1"), ("num_memories", 0), ("epsilon", np.inf)],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} must be a finite number"):
        LbfgsSettings(**{name: value})
