"""The work of fit, evaluate and predict."""
