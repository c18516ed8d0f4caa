from zsl_jax.core.candidates import Candidates as Candidates
from zsl_jax.core.explanation import explain as explain
from zsl_jax.core.fitted import Fitted as Fitted
from zsl_jax.core.method import (
    Info as Info,
    Method as Method,
    Params as Params,
    Stage as Stage,
    Upgrade as Upgrade,
)
from zsl_jax.core.preprocessing import Preparation as Preparation
from zsl_jax.core.problem import Problem as Problem
from zsl_jax.core.wrappers.transductive import with_transduction as with_transduction
from zsl_jax.data.dataset import Dataset as Dataset
from zsl_jax.errors import InputError as InputError, ZslWarning as ZslWarning
from zsl_jax.io.datasets import load as load
from zsl_jax.linalg.basics import cosine as cosine, unit_length as unit_length
from zsl_jax.methods.registry import get_method as get_method, method_names as method_names
from zsl_jax.model.fitting import fit as fit
from zsl_jax.model.model import Model as Model
from zsl_jax.model.rounds import review as review
from zsl_jax.struct import static as static
from zsl_jax.tuning.confidence import (
    learn_confidence as learn_confidence,
    out_of_fold_confidence as out_of_fold_confidence,
)
from zsl_jax.tuning.folds import Folds as Folds
from zsl_jax.tuning.generalised import (
    generalised_accuracy as generalised_accuracy,
    seen_unseen_curve as seen_unseen_curve,
    tune_offset as tune_offset,
)
from zsl_jax.tuning.preparing import make_problem as make_problem
from zsl_jax.tuning.retrieval import Retrieval as Retrieval
from zsl_jax.tuning.supervision import supervise as supervise
from zsl_jax.tuning.sweep import Sweep as Sweep, sweep as sweep

__version__: str
