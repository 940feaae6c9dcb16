"""The scikit-learn estimators, which wrap `reduce`, `rules` and `scorecard`."""
