"""The jobs behind the manual's figures, by name. Each follows those whose results it reads."""

from experiments.configs.published import classification, deployment, retrieval

JOBS = classification.JOBS | deployment.JOBS | retrieval.JOBS
