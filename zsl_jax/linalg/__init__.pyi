from .dictionary import dictionary_step as dictionary_step
from .ridge import ridge_code as ridge_code
from .stiefel import cayley_step as cayley_step
