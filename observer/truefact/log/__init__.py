"""The hash-chained log: records, redaction, signing, writing and reading."""
