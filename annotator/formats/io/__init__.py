"""Low-level file access and parsing that the formats share."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
