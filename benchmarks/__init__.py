"""Benchmarks. docs/performance.md and docs/measurements.md have their figures and method."""
