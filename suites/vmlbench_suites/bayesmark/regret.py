from pathlib import Path

BOUNDS = Path(__file__).with_name("bounds.json")
