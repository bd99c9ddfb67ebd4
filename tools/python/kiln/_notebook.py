"""Showing a run as its page in a notebook."""

from collections.abc import Callable
from html import escape
from typing import Any


def framed(page: str) -> str:
    """The frame keeps the page's scripts and styles apart from the notebook's."""
    style = "width: 100%; height: 720px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


class Report(dict[str, Any]):
    """The keys of `kiln run --json`. Until the session runs again, a notebook shows the page."""

    def __init__(self, values: dict[str, Any], page: Callable[[], str | None]) -> None:
        super().__init__(values)
        self._page = page

    def _repr_html_(self) -> str | None:
        page = self._page()
        return None if page is None else framed(page)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
