from .data import Dataset as Dataset, load as load
from .errors import InputError as InputError, ZslWarning as ZslWarning
from .interface.candidates import Candidates as Candidates
from .interface.fitted import Fitted as Fitted
from .interface.method import (
    Info as Info,
    Method as Method,
    Params as Params,
    Stage as Stage,
    Upgrade as Upgrade,
)
from .interface.preprocessing import Preparation as Preparation
from .interface.problem import Problem as Problem
from .linalg.basics import cosine as cosine, unit_length as unit_length
from .methods import get_method as get_method, method_names as method_names
from .model import Model as Model, fit as fit
from .model.explanation import explain as explain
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
from .tuning.retrieval import Retrieval as Retrieval
from .tuning.supervision import supervise as supervise
from .tuning.sweep import Sweep as Sweep, sweep as sweep
from .wrappers.transductive import with_transduction as with_transduction

__version__: str
