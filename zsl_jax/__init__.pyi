from .core.candidates import Candidates as Candidates
from .core.explanation import explain as explain
from .core.fitted import Fitted as Fitted
from .core.method import (
    Info as Info,
    Method as Method,
    Params as Params,
    Stage as Stage,
    Upgrade as Upgrade,
)
from .core.preprocessing import Preparation as Preparation
from .core.problem import Problem as Problem
from .core.wrappers.transductive import with_transduction as with_transduction
from .data.dataset import Dataset as Dataset
from .data.layouts import load as load
from .errors import InputError as InputError, ZslWarning as ZslWarning
from .linalg.basics import cosine as cosine, unit_length as unit_length
from .methods.registry import get_method as get_method, method_names as method_names
from .model.fitting import fit as fit
from .model.model import Model as Model
from .struct import static as static
from .tuning.confidence import (
    learn_confidence as learn_confidence,
    out_of_fold_confidence as out_of_fold_confidence,
)
from .tuning.folds import Folds as Folds
from .tuning.generalised import (
    generalised_accuracy as generalised_accuracy,
    tune_offset as tune_offset,
)
from .tuning.preparing import make_problem as make_problem
from .tuning.retrieval import Retrieval as Retrieval
from .tuning.supervision import supervise as supervise
from .tuning.sweep import Sweep as Sweep, sweep as sweep

__version__: str
