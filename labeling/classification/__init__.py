"""Few-shot classification of objects. Only `features.extract_features` runs a model."""

OUTLIER_THRESHOLD = 0.5  # the outlier score from which an object is an outlier on its photo
