"""Built-in template tags and filters."""

import re
from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

register = template.Library()


@register.simple_tag(name="icon")
def render_icon(name: str) -> str:
    sprite = static("vendor/lucide/sprite.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>', sprite, name)


@register.simple_tag(name="swatch")
def render_swatch(colour: str) -> str:
    return format_html('<svg class="swatch" aria-hidden="true"><circle cx="6" cy="6" r="6" fill="{}"/></svg>', colour)


@register.simple_tag(name="sidebar_link", takes_context=True)
def render_sidebar_link(
    context: Any, url_name: str, icon_name: str, label: str, count: str = "", tone: str = ""
) -> str:
    """Return a link to `url_name`, which is reversed with the project's slug if `context` has a project."""
    url = reverse(url_name, args=[context["project"].slug] if "project" in context else [])
    path = iri_to_uri(context["request"].path)
    is_current = path == url or (url != "/" and path.startswith(url))
    badge = format_html(' <span class="badge {}">{}</span>', tone, count) if count else ""
    current = "page" if is_current else "false"
    return format_html('<a href="{}" aria-current="{}">{}{}{}</a>', url, current, render_icon(icon_name), label, badge)


@register.filter(name="with_code")
def render_inline_code(message: str) -> str:
    """Return `message` as HTML, with text between backticks in <code> elements."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message)))
