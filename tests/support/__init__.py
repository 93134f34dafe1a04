"""Real repositories, real servers and the real command, for tests and benchmarks."""
