"""What the end-to-end tests, the large checks and the benchmarks share."""
