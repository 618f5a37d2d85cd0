"""Translating a server's own format string into a parser."""

import re

from semwum.core.errors import SemwumError
from semwum.logs.fields import find_fields, has_required_fields
from semwum.logs.templates import FIELD
from semwum.logs.text_parsers import TemplateParser

_DIRECTIVE = re.compile(r"%[<>]?!?[\d,]*(?:\{([^{}]*)\})?[<>]?(\^[a-z]{2}|[a-zA-Z%])")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_APACHE = {"a": "client_ip", "h": "remote_addr", "r": "request", "m": "method", "U": "uri"}
_APACHE |= {"q": "query", "s": "status", "b": "size", "B": "size", "O": "bytes"}
_APACHE |= {"v": "server_name", "V": "host", "u": "remote_user"}
_COMMENTS = r"(?:#.*\n\s*)*"
_ADDRESS_LIST = (r"([0-9a-f]), ([0-9a-f]+[.:])", "$1,$2")  # so that it is one word


def translate(log_format: str) -> TemplateParser:
    """The parser for an Apache `LogFormat` or nginx `log_format`, bare or with its directive."""
    template = _template(log_format)
    rewrites = [_ADDRESS_LIST] if re.search(r"\$\{forwarded\w*\} ", template) else []
    before, agent, after = template.partition("${agent} ")
    if agent:  # it has spaces and no quotes, so its end is found from the right and marked by one
        quotes, words = before.count('"'), 1 + after.partition('"')[0].count(" ")
        pattern = f'^((?:[^"]*"){{{quotes}}}[^"]*?)((?: [^ "]*){{{words}}}(?:"|$))'
        template, rewrites = before + '${agent}" ' + after, [*rewrites, (pattern, '${1}"${2}')]
    return TemplateParser((template,), rewrites=tuple(rewrites))


def _template(log_format: str) -> str:
    text = _without_directive(log_format)
    is_nginx = len(_VARIABLE.findall(text)) > len(_DIRECTIVE.findall(text))
    text = _VARIABLE.sub(r"${\1\2}", text) if is_nginx else _DIRECTIVE.sub(_from_apache, text)
    text = re.sub(r"\$\{time\}(?:[.,:T-]?\$\{time\})+", "${time}", text)  # as with its fraction
    parts = FIELD.split(text.replace("${time_local}", "${time} ${time}"))
    names = parts[1::2]
    found = find_fields(names)
    if "time" in names:  # in as many words as it has
        found = {at: field for at, field in found.items() if field != "time"}
        found |= {at: "time" for at, name in enumerate(names) if name == "time"}
    fields = [found.get(at, "_") for at in range(len(names))]
    if not has_required_fields(fields):
        raise SemwumError(
            f"The log format {log_format[:200]!r} must hold the client's address, the time and the "
            "request. Paste it from the server's configuration, in single quotes."
        )
    parts[1::2] = [f"${{{field}}}" for field in fields]
    template = "".join(parts).replace("${host}${target}", "${url}")
    template = template.replace("${request} ", "${request} " * 3)  # unquoted, it is three words
    template = re.sub(r"\$\{target\}(?:\$\{_\})?\$\{query\}", "${target}", template)
    template = re.sub(r"(?:\$\{_\})+(?=\$\{)", "", template)  # nothing marks where these end
    return re.sub(r"(?<=\})(?:\$\{\w+\})+", "", template)


def _without_directive(log_format: str) -> str:
    text = re.sub(rf"\A{_COMMENTS}", "", log_format.strip())
    if found := re.match(rf"log_format\s+\S+\s+(?:escape=\w+\s+)?{_COMMENTS}", text):
        text = text[found.end() :]
    if text.startswith("'") or (found and text.startswith('"')):
        strings = re.findall(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|#.*""", text)
        text = "".join(single + double for single, double in strings)
    elif found := re.fullmatch(r'(?:LogFormat\s+)?"((?:[^"\\]|\\.)*)"(?:\s+[\w.-]+)?', text, re.S):
        text = found[1].replace("\\\n", "")
    return text.replace('\\"', '"').replace("\\t", "\t")


def _from_apache(directive: re.Match[str]) -> str:
    argument, letter = directive.groups()
    if letter == "%":
        return "%"
    if letter == "t" and argument is None:
        return "[${time}]"
    if letter == "t":  # a field for each word of the time, as spaces may also end it
        words = argument.replace("%c", "%a %b %d %T %Y").split()
        return " ".join("${time}" for _ in words)
    if letter in "io" and argument:
        header = re.sub(r"\W", "_", argument)
        return f"${{{'http' if letter == 'i' else 'sent_http'}_{header}}}"
    return f"${{{'remote' if (argument, letter) == ('c', 'a') else _APACHE.get(letter, '_')}}}"
