"""Masks a part of a page. Without this tag, a page that reads personal data is masked as a whole."""

from django import template
from django.template import Context, NodeList
from django.template.base import Parser, Token
from django.template.loader import render_to_string

from notices.core.masking import Masked

register = template.Library()


class PersonalNode(template.Node):
    child_nodelists = ("shown", "masked")

    def __init__(self, shown: NodeList, masked: NodeList) -> None:
        self.shown, self.masked = shown, masked

    def render(self, context: Context) -> str:
        try:
            return self.shown.render(context)
        except Masked:
            return self.masked.render(context) or render_to_string("admin/parts/mask.html")


@register.tag
def personal(parser: Parser, token: Token) -> PersonalNode:
    """{% personal %}…{% endpersonal %}. An optional {% masked %} gives what to show in place of the mask."""
    shown, masked = parser.parse(("masked", "endpersonal")), NodeList()
    if parser.next_token().contents == "masked":
        masked = parser.parse(("endpersonal",))
        parser.delete_first_token()
    return PersonalNode(shown, masked)
