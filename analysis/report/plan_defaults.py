"""What a plan assumes unless it is told otherwise. Free of pandas, so that forms can show it."""

SHARES = {
    "accuracy": (0.5, "the accuracy that you expect"),
    "difference": (0.05, "the difference in accuracy that you want to find"),
    "person_icc": (0.05, "the share of the variance that lies between people"),
    "photo_icc": (0.1, "the share of the variance that lies between photos"),
    "effect_icc": (0.01, "the share by which people, and photos, differ in an effect"),
    "test_share": (0.3, "the share of imported photos that become test photos"),
}
"""By name, each with its default and its meaning."""
EFFECT_SIZE = 0.2
MOST_QUOTAS = 10
"""In one plan of the dashboard or the API."""
