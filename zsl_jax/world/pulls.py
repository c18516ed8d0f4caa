"""Labels too few to test themselves, which bend the odds of the samples that are most like them."""

import numpy as np
import scipy

# A label's pull on the logits has this variance, and fades over this much cosine.
_PULL, _REACH = 10.0, 0.1


def pull_kernel(samples: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """How far each taught sample's pull reaches each sample. Both are at unit length."""
    return _PULL * np.exp((samples @ taught.T - 1) / _REACH)


def fit_pulls(logits: np.ndarray, kernel: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Fits a kernel softmax regression on the logits. A sample pulls as hard as it is wrong."""
    root = np.linalg.cholesky(kernel + 1e-6 * np.eye(len(kernel)))
    wanted = np.eye(logits.shape[1])[truth]

    def logs(weights: np.ndarray) -> np.ndarray:
        return scipy.special.log_softmax(logits + root @ weights.reshape(logits.shape), axis=1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        found = logs(weights)
        slope = weights + (root.T @ (np.exp(found) - wanted)).ravel()
        return weights @ weights / 2 - np.sum(wanted * found), slope

    options = {"ftol": 1e-14, "gtol": 1e-7}
    start = np.zeros(logits.size)
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return scipy.linalg.solve_triangular(root.T, best.x.reshape(logits.shape))
