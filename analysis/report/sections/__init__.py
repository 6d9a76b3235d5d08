"""The parts of the report. Each yields elements, or raises Unavailable."""
