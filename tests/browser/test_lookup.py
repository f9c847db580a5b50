"""Whatever a user can import, or be handed, can be looked up on the site."""

import inspect
import re
import sys
from functools import cache, cached_property
from typing import Protocol, get_args, get_type_hints

from matplotlib.axes import Axes

import bayesdoc as bd
from tests.browser.conftest import SITE
from theme.code_listing import INTERNAL

source_of = cache(inspect.getsource)  # which parses the whole module to find a class


def exported(module):
    for name in module.__all__:
        thing = getattr(module, name)
        yield from exported(thing) if inspect.ismodule(thing) else [thing]


def classes_in(hint):
    if (
        inspect.isclass(hint)
        and hint.__module__.startswith("bayesdoc.")
        and Protocol not in hint.__bases__
    ):
        yield hint
    for part in get_args(hint):
        yield from classes_in(part)


def documented(kind, name):
    """Tell whether the site shows a member: an attribute that a docstring lists, or a method that
    stands above the comment which hides the rest."""
    owner = next((k for k in kind.__mro__ if name in vars(k)), None)
    if any(f" {name}: " in (k.__doc__ or "") for k in kind.__mro__):
        return True
    if name[0] == "_" or owner is None or not owner.__module__.startswith("bayesdoc."):
        return False
    return f"def {name}(" in source_of(owner).partition(INTERNAL)[0]


def handed_out(thing):
    """The library's classes that a function returns, or a class's public members return or hold."""
    if not inspect.isclass(thing):
        hints = [get_type_hints(thing, localns={"Axes": Axes}).get("return")]
    else:
        hints = [hint for name, hint in get_type_hints(thing).items() if documented(thing, name)]
        for name, member in inspect.getmembers(thing):
            if isinstance(member, property):
                member = member.fget
            elif isinstance(member, cached_property):
                member = member.func
            if (inspect.isfunction(member) or inspect.ismethod(member)) and documented(thing, name):
                hints.append(get_type_hints(member).get("return"))
    return [found for hint in hints for found in classes_in(hint)]


@cache
def public():
    things = list(exported(bd))
    for thing in things:  # which grows as it is read
        things += {found for found in handed_out(thing) if found not in things}
    return things


def anchors(thing):
    """An entry is named for the module that defines a thing, or a package that exports it."""
    parts, name = thing.__module__.split("."), thing.__name__
    homes = [".".join(parts[: k + 1]) for k in range(len(parts))]
    return {f"{home}.{name}" for home in homes if vars(sys.modules[home]).get(name) is thing}


def test_the_walk_reaches_what_is_returned_but_not_exported():
    names = {thing.__name__ for thing in public()}
    assert {"Explanation", "Confusion", "Search", "Grid", "wine"} <= names


def test_the_index_links_every_public_name_to_its_entry():
    index = SITE / "reference/names.html"
    links = re.findall(r'href="([^"#]+\.html)#(bayesdoc\.[\w.]+)"', index.read_text("utf-8"))
    read = cache(lambda page: (index.parent / page).read_text("utf-8"))
    entries = {anchor for page, anchor in links if re.search(f'<h\\d id="{anchor}"', read(page))}
    assert [thing.__name__ for thing in public() if not anchors(thing) & entries] == []
