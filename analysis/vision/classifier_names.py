"""What the dashboard and the report call a classifier that was trained here."""

MODELS = {"nb": "Naive Bayes", "log": "Logistic regression", "rf": "Random forest"}
FEATURE_SETS = {
    "evf": "ten simple measures",
    "histogram": "colours",
    "lbp": "texture",
    "sift": "local shapes",
    "dnn": "VGG-16",
    "all": "all features",
}


def classifier_name(key: str) -> str:
    """`histogram-nb` is "Naive Bayes on colours". An uploaded classifier keeps its name."""
    features, _, model = key.rpartition("-")
    if not features or model not in MODELS:
        return key
    one_measure = features.removeprefix("evf_").replace("_", " ").replace("rgb", "RGB")
    return f"{MODELS[model]} on {FEATURE_SETS.get(features, one_measure)}"
