"""The default estimator: one model that learns from every kind of label."""
