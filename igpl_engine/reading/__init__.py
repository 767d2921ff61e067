"""From bytes to named columns, for tables and profiles alike."""
