"""Case tables: CSV rows that each describe one application of an operator, run and judged."""
