"""Zero-shot retrieval by dominant attributes (Long et al. 2018), and its ablation."""
