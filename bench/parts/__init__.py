"""The parts of bench/performance.py. Each has `measure`, and `report` for what that returned."""
