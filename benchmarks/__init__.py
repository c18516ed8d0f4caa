"""Timings beside peers and stated baselines. Run `python -m benchmarks` on an idle machine."""
