"""The standard baselines: binary relevance, chains, label powerset, RAkEL, ML-kNN and HOMER."""
