"""A study's answers as a folder of tables."""

from analysis.export.folder import check_options, export_study

__all__ = ["check_options", "export_study"]
