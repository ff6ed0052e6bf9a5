"""Template filters that format the reports' numbers."""

from math import floor, log10

from django import template

register = template.Library()


@register.filter(name="percent")
def format_percent(fraction: float | None) -> str:
    """Return `fraction` as a percentage, with enough decimals that only 0 and 1 appear as 0% and 100%."""
    if fraction is None:
        return "–"
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    decimals = max(1, -1 - floor(log10(min(fraction, 1 - fraction))))
    return f"{fraction:.{decimals}%}"


@register.filter(name="duration")
def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    minutes, remaining_seconds = divmod(round(seconds), 60)
    return f"{minutes} min {remaining_seconds} s" if minutes else f"{remaining_seconds} s"
