"""Coding free text: the scheme, the coders' work, and the tables that follow from it."""
