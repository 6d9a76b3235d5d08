"""Which photos and dishes are alike, according to each representation."""
