"""A metric's value in words."""

_SHARES = ("safety", "routing", "routing_accuracy", "success_rate", "tool_accuracy")


def amount(metric: str, value: float | None) -> str:
    if value is None:
        return "unknown"
    if metric in _SHARES:
        # One failure among thousands must not round to a clean sheet.
        return f"{min(round(value * 100, 1), 99.9) if value < 1 else 100:g}%"
    if metric == "cost_usd":
        return f"{value:,.4f}".removesuffix("0").removesuffix("0") + " USD"
    number = f"{value:,.2f}".rstrip("0").rstrip(".")
    return f"{number} s" if metric.endswith("_s") else number
