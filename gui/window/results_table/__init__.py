"""The table under the plots: simulated ± simulation noise, beside exact."""
