"""A study's answers as a folder of tables."""

from analysis.export.folder import FORMAT, Exported, check_options, export_study

__all__ = ["FORMAT", "Exported", "check_options", "export_study"]
