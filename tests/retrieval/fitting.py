import jax

from zsl_jax import Fitted, Folds


@jax.jit
def _fit(method, problem):
    return method.fit(jax.random.key(0), problem)


def fit(method, data, **options):
    """The method fitted on the whole training set, and its info."""
    problem = Folds(data, **options).problem(method.preparation)
    params, info = _fit(method, problem)
    fitted = Fitted(method=method, params=params, preprocessing=problem.preprocessing)
    return fitted.unrotated(), info
