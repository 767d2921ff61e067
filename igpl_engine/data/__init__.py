"""What users open, keep and export: data sets, saved tables and profiles. Nothing here imports torch."""
