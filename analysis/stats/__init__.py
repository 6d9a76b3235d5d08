"""Statistics over DataFrames of answers. Nothing here imports Django.

`answers` is always one row per answer of a counted participant, with the columns participant,
arm, image, true_class, label and correct, and whatever else a function names.
"""
