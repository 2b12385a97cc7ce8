"""Finds hidden inputs that a person sets with one click, where the HTML says to what."""

import re
from collections import defaultdict
from collections.abc import Container

from selectolax.lexbor import LexborHTMLParser, LexborNode

#: The attribute of a checkbox that holds what the form posts when it is not ticked.
UNTICKED = "data-llm-unticked"
#: The attribute of a button that holds what it posts, since an input's `value` is its words.
POSTS = "data-llm-posts"

_MAX_CODE = 2000
_LITERAL = r"""'[^'\\]*'|"[^"\\]*"|-?\d+(?:\.\d+)?|true|false"""
_VALUE = rf"{_LITERAL}|[\w$]+(?:\.value)?"
_TARGET = (
    r"""(?:document\.getElementById\(\s*['"]|(?:document\.querySelector|\$)\(\s*['"]#)"""
    r"""(?P<id>[\w-]+)['"]\s*\)"""
    r"""|(?:document\.querySelector|\$)\(\s*['"](?:input)?\[name=['"]?(?P<selected>\w+)['"]?\]['"]"""
    r"""\s*\)|(?:form[iI]nputs|(?:this\.)?form(?:\.elements)?)\.(?P<member>\w+)"""
)
_ASSIGNMENT = re.compile(
    rf"(?:{_TARGET})\.(?:value\s*=\s*(?P<set>{_VALUE})|val\(\s*(?P<given>{_VALUE})\s*\))"
)
_CALL = re.compile(r"(?:return\s+)?([\w$]+)\(([^()]*)\)")
_FUNCTION = re.compile(r"function\s+([\w$]+)\s*\(([^(){}]*)\)\s*\{([^}]*)")
_BRANCHES = re.compile(r"[{?]|/\*|=>|\b(if|for|while|switch|liveSend)\b")


def expose_hidden_inputs(document: LexborHTMLParser, form: Container[str]) -> None:
    """Rewrite the document so that a click sets its hidden inputs without a script."""
    hidden = [n for n in document.css("input[type=hidden i][name]") if n.attrs["name"] in form]
    if hidden:
        _mark_checkboxes(document, {node.attrs["name"] or "" for node in hidden})
        _name_buttons(document, hidden)


def _mark_checkboxes(document: LexborHTMLParser, names: set[str]) -> None:
    """Note on each checkbox what a hidden input of the same name posts if it is unticked.

    oTree reads the first value under a name, so a hidden twin after a box is its default.
    """
    by_name = defaultdict(list)
    for node in document.css("input[name]"):
        if node.attrs["name"] in names:
            by_name[node.attrs["name"]].append(node)
    for nodes in by_name.values():
        if [(node.attrs.get("type") or "").lower() for node in nodes] == ["checkbox", "hidden"]:
            nodes[0].attrs[UNTICKED] = nodes[1].attrs.get("value") or ""


def _name_buttons(document: LexborHTMLParser, hidden: list[LexborNode]) -> None:
    names = {node.attrs["name"] or "" for node in hidden}
    ids = {node.id: node.attrs["name"] or "" for node in hidden if node.id}
    functions = {
        name: ([part.strip() for part in parameters.split(",")], body)
        for script in document.css("script:not([src])")
        for name, parameters, body in _FUNCTION.findall(script.text())
    }
    options: dict[str, list[tuple[LexborNode, str]]] = defaultdict(list)
    unclear: set[str] = set()
    for node in document.css("[onclick]"):
        code, known = _inlined(node, functions)
        words = set(re.findall(r"[\w-]+", code))
        touched = (names & words) | {name for key, name in ids.items() if key in words}
        values = _values_set(code, known, ids) if _is_plain_button(node) else {}
        values = {name: value for name, value in values.items() if name in names}
        if len(values) != 1:
            values = {}  # one option cannot stand for two fields
        unclear |= touched - values.keys()
        for name, value in values.items():
            options[name].append((node, value))
    # Some of a field's options would mislead more than none. One alone only notes a click.
    for name in options.keys() - unclear:
        if len({value for _, value in options[name]}) > 1:
            for node, value in options[name]:
                node.attrs["type"], node.attrs["name"], node.attrs[POSTS] = "submit", name, value


def _is_plain_button(node: LexborNode) -> bool:
    is_input = node.tag == "input" and node.attrs.get("type") in ("button", "submit")
    return (node.tag == "button" or is_input) and not node.attrs.get("name")


def _inlined(
    node: LexborNode, functions: dict[str, tuple[list[str], str]]
) -> tuple[str, dict[str, str]]:
    """Return a click handler with the functions that it calls inlined, and the known values."""
    known = {"this.value": node.attrs.get("value") or ""}
    statements = []
    for statement in _statements(node.attrs["onclick"] or ""):
        called = [name for name in re.findall(r"([\w$]++)\s*\(", statement) if name in functions]
        call = _CALL.fullmatch(statement)
        if call and called == [call[1]]:
            parameters, body = functions[call[1]]
            arguments = re.findall(r"""(?:'[^']*'|"[^"]*"|[^,])+""", call[2][:_MAX_CODE])
            for name, argument in zip(parameters, arguments, strict=False):
                if argument.strip() == "this":
                    known[f"{name}.value"] = known["this.value"]
                elif (value := _value(argument.strip(), known)) is not None:
                    known[name] = value
            statements.append(body)
        else:
            # A call that is not understood must still show which inputs it touches.
            statements += [statement, *(f"{{{functions[name][1]}" for name in called)]
    return "\n".join(statements), known


def _values_set(code: str, known: dict[str, str], ids: dict[str, str]) -> dict[str, str]:
    """Return what the code puts in each input, if it has no branch and names each once."""
    if len(code) > _MAX_CODE or _BRANCHES.search(re.sub(_LITERAL, "", code)):
        return {}
    values: dict[str, str] = {}
    for statement in _statements(code):
        match = _ASSIGNMENT.fullmatch(statement)
        value = _value(match["set"] or match["given"], known) if match else None
        name = match and (ids.get(match["id"]) or match["selected"] or match["member"])
        if name and value is not None and name not in values:
            values[name] = value
            continue
        words = set(re.findall(r"[\w$-]+", statement))
        if words & (values.keys() | {key for key, name in ids.items() if name in values}):
            return {}
        if not values:  # it may change a parameter
            known = {key: value for key, value in known.items() if key.split(".")[0] not in words}
    return values


def _statements(code: str) -> list[str]:
    parts = (part.strip() for part in re.split(r"[;\n]", re.sub(r"(?m)(^|\s)//.*", "", code)))
    return [part for part in parts if part]


def _value(code: str, known: dict[str, str]) -> str | None:
    if re.fullmatch(_LITERAL, code):
        return code[1:-1] if code[0] in "'\"" else code
    return known.get(code)
