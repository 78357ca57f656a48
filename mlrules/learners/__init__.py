"""The algorithms, each as a scikit-learn estimator. `named` lists them."""
