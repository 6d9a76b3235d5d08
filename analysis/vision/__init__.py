"""Features, backbones and classifiers, as functions over pictures and arrays."""
