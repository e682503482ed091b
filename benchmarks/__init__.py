"""Benchmarks. Each prints ratios from one run."""
