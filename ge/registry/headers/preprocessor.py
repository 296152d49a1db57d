"""As much of the C++ preprocessor as reading declarations takes."""

import re
from collections import defaultdict

STRING = r'"(?:\\.|[^"\\\n])*"'
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf"({STRING})|{_COMMENT}", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:\\\n|.)*)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\b(\w+)\s*=([^;=]+);")


def preprocess(source: str) -> tuple[str, dict[str, str]]:
    """The code of a header, each piece on its own line still, and the text of the constants that it names.

    Comments, directives and whatever `#if 0` disables are gone. Other conditions depend on the compiler's
    flags, so all their branches stay, with `#else` between them so that two are not read as one.
    """
    source = re.sub(r"\\[ \t]+\n", r"\\\n", source)
    # A comment's line ends become continuations, since a directive goes on after a comment of several lines.
    source = _STRING_OR_COMMENT.sub(lambda match: match[1] or _blank(match[0]).replace("\n", "\\\n"), source)
    first, *rest = _DIRECTIVE.split(source)
    pieces = [first]
    values = defaultdict(set)
    disabled = 0  # how many conditions are open, counting from an `#if 0`
    for directive, argument, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if directive.startswith("if") and (disabled or argument.strip(" \t\n\\") == "0"):
            disabled += 1
        elif disabled:
            disabled -= directive == "endif" or (disabled == 1 and directive in ("else", "elif"))
        elif directive in ("else", "elif"):
            pieces.append("#else")
        elif directive == "define" and (macro := re.fullmatch(r"\s+(\w+)\s(.+)", argument, re.DOTALL)):
            values[macro[1]].add(macro[2].replace("\\\n", " "))
        pieces += _blank(argument), _blank(following) if disabled else following
    code = "".join(pieces).replace("\\\n", "\n")
    for name, value in _ASSIGNMENT.findall(code):
        values[name].add(value)
    return code, {name: texts.pop() for name, texts in values.items() if len(texts) == 1}


def _blank(text: str) -> str:
    return " " + "\n" * text.count("\n")
