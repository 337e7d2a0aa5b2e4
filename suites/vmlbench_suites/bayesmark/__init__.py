"""The Bayesmark tasks of LLAMBO (Liu et al., ICLR 2024)."""
