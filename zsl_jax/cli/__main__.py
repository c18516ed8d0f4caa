from zsl_jax.cli import main

main()
