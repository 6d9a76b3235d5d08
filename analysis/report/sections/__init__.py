"""The parts of the report. Each takes the results and yields blocks, or raises Unavailable."""
