"""Pretrained Hugging Face networks, which turn pictures and texts into vectors."""
