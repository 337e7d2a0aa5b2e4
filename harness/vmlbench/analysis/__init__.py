"""From stored runs to scores, intervals and verdicts: numbers, with no layout."""
