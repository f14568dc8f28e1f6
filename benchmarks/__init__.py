"""Our code beside stated baselines, timed in the same run. `make bench` prints the ratios."""
