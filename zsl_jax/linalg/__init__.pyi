from zsl_jax.linalg.dictionary import dictionary_step as dictionary_step
from zsl_jax.linalg.ridge import ridge_code as ridge_code
from zsl_jax.linalg.stiefel import cayley_step as cayley_step
