"""How often Python looks for garbage."""

# Allocations between collections. At Python's own, what stays alive is scanned again and again.
GC_THRESHOLD = 20_000
