"""How a ratio is shown beside its target."""


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:5.2f} (target >= {target:g}: {'met' if ratio >= target else 'MISSED'})"


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:5.2f} (target <= {target:g}: {'met' if ratio <= target else 'MISSED'})"
