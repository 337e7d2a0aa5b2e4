"""The estimators `VMLRegressor` and `VMLClassifier`, and their parts."""
