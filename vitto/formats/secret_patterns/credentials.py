"""Credentials known by their place or their label."""

import re

from vitto.formats.secret_patterns.rule import SECRET, START, Match, Rule, Span, before, is_random, regex, secret_rule

_QUOTE = r"""\\{0,7}["'`]"""
_STAND_IN = regex(
    r"\$\{.*|\$\(.*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*)|[\w:-]*[#$]?\{[^{}]*\}[\w{}:-]*|\{\{.*|<.*>"
    r"|\[[a-z_ ]+\]|%(?:\(\w+\))?[sr]|%\w+%|[\W_x]*|[a-z_-]{1,8}(?:\*{3,}|\.{3})"
    r"|(?:your|insert|enter)[ _-][a-z _-]+"
    r"|none|null|nil|true|false|undefined|required|optional|redacted|string|str"
)
_BASE64 = re.compile(r"(?=.{8})(?=.*?[a-z][A-Z0-9]{2}|.*=$)[A-Za-z0-9+/]+={0,2}")
_ENV_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+")
_NAMES_A_SECRET = regex(r"pass|pwd|secret|token|key|credential")
_LABEL = (
    r"(?i:pass(?:word|wd|phrase|code)?|pwd|secret|token"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|master|license|subscription)[_ -]?key)"
)
_NOT_A_LABEL = regex(
    r"(?:(?:next|page|continuation|sync|cancel|cancellation)_?token|(?:by|com|sur|tres|over|under)pass"
    r"|(?:low|high|band|first|second|one|single|multi|render|n|num)[_ -]?pass)$"
)
_ISSUER = regex(r"(?:access|auth|api|refresh|bearer|bot|session|private|github|gh|hf|slack)[_ -]?$")
_ASSIGNS = r"""[\\"'\]* ]*[:=]"""
_QUOTED = rf"(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n]))*+)"
# Printable ASCII but for quotes, backslashes and the separators , and ;
_BARE = r"(?P<bare>(?:(?!&[\w&]{1,32}[= ]|</)[!#-&(-+\--:<-\[\]-_a-~])++)"
_LITERAL = rf"(?:[bru]?{_QUOTED}|{_BARE})"
_ASSIGNED = rf"(?P<gap>(?: ?(?:str|string|String|&str) ?=|[=>](?= ))?(?:\*\* )?[ \t]*+){_LITERAL}"
_SAYS = r"(?i:pass(?:word|phrase|code)|secret|token|(?:api|access)[ _]?key) (?i:is|was|to|for)"
_SAID = rf"(?:(?<=for) (?:[\w@.\[\]-]{{1,64}}+ ){{1,3}}?is|(?<!for)):? (?:now )?{_LITERAL}"
_ELEMENT_TEXT = r"(?P<value>[^<>\s]{4,}+)</"
_PARAMETER_START = r"[?&](?:amp;)?(?=(?P<name>[\w-]{1,40}+)=)(?:[\w-]*[_-])?"
_CREDENTIAL = r" *+(?P<value>[\w~+/-]{4,}+(?:[.|:][\w~+/-]++)*+=*+)(?![(\[])"
_ANY_SCHEME = rf" *+(?:{_QUOTE})?(?i:(?:basic|token|api-?key|key|bot) )?(?P<value>[\w~+/-]{{8,}}+=*+)(?![ (\[.]\w)"
_PARAMETER = rf"(?:{_LABEL}|(?i:key|code|auth|sig|signature|jwt|sessionid))="
_PARAMETER_VALUE = r"(?P<value>[\w%+/=~!*@$-]++(?:[.:][\w%+/=~!*@$-]++)*+)(?![{(])"
# Not a port, and up to the last "@" that can still be part of the password.
_URL_PASSWORD = (
    r"""[^\s:/?#"\[]*+:(?!\d{1,5}(?:[/?#,;')]|\\n))(?P<value>(?:(?!://|\\n)[^\s"])+?)@(?=[\w\[${</%])"""
    r"""(?![^\s/"',=@\\]*+@|[\w:-]++/[^\s/"',=@\\]++@)"""
)
_BETWEEN_STRINGS = regex(r"""[\s),;\]}"']|[+.%] ?[\w$.]+(?: ?[+.(]|\)|$)|\\n""")
_EXPRESSION = regex(
    r"[(\[{<=>|:?~]|[-*&!@$]*[a-z_][\w.]*(?:[(\[<{]|::|->|\?\.)"
    r"|[*&!:-]+[a-z_.]+$|\.{0,2}/[a-z]+/"
)
_NAME = regex(r"[a-z_]\w*(?:\.[a-z_]\w*)*")
_TYPE = regex(r"bytes|text|any|bool(?:ean)?|number|(?:[iuf]|u?int|float)\d*|integer|object|varchar|char|unknown|yes|no")
_CONSTANT = re.compile(r"[a-z]+(?:\.[a-z]+)+|X(?:-[A-Z][a-z]+)+")
_TOKEN_LIKE = regex(r"\w[\w.~+/=:|!@#$%-]*")
_MORE_VALUE = regex(r"(?:[,;][\w!@#$%^&*+-]++(?!=))+")
_LINE_END = regex(r"""[ \t]*(?:[\r\n#]|\\[rn]|\Z)|\\*["'`]""")


def _is_stand_in(value: str) -> bool:
    """Tell a template, a mask or the name of a variable from the credential it stands for."""
    if len(value) > 200:
        return False
    return bool(_STAND_IN.fullmatch(value) or (_ENV_NAME.fullmatch(value) and _NAMES_A_SECRET.search(value)))


def _is_mixed(value: str) -> bool:
    """Tell whether `value` has letters or digits, and is not just a word or just a short number."""
    if value.isdigit():
        return len(value) >= 4
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*+=]", value))


def _literal(match: Match) -> Span:
    return None if _is_stand_in(match["value"]) else match.span("value")


def _credential(match: Match) -> Span:
    """Accept what follows "Bearer" or "Basic" in a header, and elsewhere only what looks generated."""
    value = match["value"]
    if _is_stand_in(value) or value.lower() in ("token", "auth", "authentication", "realm", "credentials"):
        return None
    if "authorization" in before(match, 24).lower():
        return match.span("value")
    if match[0][:6].lower() == "bearer":
        generated = len(value) >= 8 and _is_mixed(value) if len(value) < 20 else is_random(value)
    else:
        generated = match[0][0] == "B" and len(value) % 4 == 0 and bool(_BASE64.fullmatch(value))
    return match.span("value") if generated else None


def _header(match: Match) -> Span:
    value = match["value"]
    return _literal(match) if _is_mixed(value) or _is_long_key(value) else None


def _curl_user(match: Match) -> Span:
    # Other commands take "-u user:group".
    return _literal(match) if "curl" in before(match, 200) else None


def _query_value(match: Match) -> Span:
    # Plain "key" and "code" carry sort keys and country codes as often as credentials.
    value = match["value"]
    if match["name"].lower() in ("key", "code", "auth") and not (len(value) >= 12 and is_random(value)):
        return None
    return None if _NOT_A_LABEL.search(match["name"]) else _literal(match)


def _labelled(match: Match) -> Span:
    """Accept the literal after a label, unless it reads as code, prose or a stand-in."""
    label, prefix = match["label"].lower(), before(match, 16)
    if _NOT_A_LABEL.search(prefix + label):
        return None
    group = "bare" if match["quote"] is None else "quoted"
    value = match[group] if group == "quoted" else match[group].rstrip(".:")
    if group == "bare" and not re.search(r"[(\[{]", value):
        value = value.rstrip(")]}.:")
    if _is_stand_in(value) or _is_stand_in(match[group]):
        return None
    start = match.start(group)
    span = start, start + len(value)
    if _CONSTANT.fullmatch(value) and _NAMES_A_SECRET.search(value):
        return None
    # A plain "token" is as often a lexer's or a tokenizer's, and a plain "pass" is a verb or a test result.
    vague = (label == "token" and not _ISSUER.search(prefix)) or (label == "pass" and prefix[-1:] != "_")
    in_environment = match["label"].isupper() and _operator(match) == "="
    if vague and not in_environment and not _TOKEN_LIKE.fullmatch(value):
        return None
    if group == "quoted":
        if _BETWEEN_STRINGS.match(value):
            return None
        if " " in value:
            is_phrase = label.startswith("pass") and not vague and not _NAMES_A_SECRET.search(value)
            return span if is_phrase else None
        if vague:
            return span if len(value) >= 6 and (_is_mixed(value) or _is_long_key(value)) else None
        return span if len(value) >= 3 else None
    if len(value) < 4 or _EXPRESSION.match(value) or _TYPE.fullmatch(value) or value.startswith("/"):
        return span if value.startswith("/") and label != "pwd" and _is_base64_key(value) else None
    if _is_long_key(value) and "." not in value:
        return span
    if in_environment and (more := _MORE_VALUE.match(match.string, match.end())):
        return start, more.end()
    if vague and not in_environment and (len(value) < 6 or value.replace(".", "").isdigit()):
        return None
    if not _NAME.fullmatch(value):
        return span if _is_mixed(value) or in_environment or (not vague and _stands_alone(match)) else None
    return span if _is_word_a_secret(match, value, vague, in_environment) else None


def _operator(match: Match) -> str:
    return match["sign"] + match["gap"]


def _is_long_key(value: str) -> bool:
    return len(value) >= 20 and not _ENV_NAME.fullmatch(value.strip("_")) and is_random(value.strip("_"))


def _is_base64_key(value: str) -> bool:
    return len(value) >= 32 and bool(_BASE64.fullmatch(value))


def _stands_alone(match: Match) -> bool:
    """Tell a YAML or connection-string value from an argument, an assignment or the start of a sentence."""
    if _operator(match) == "=":
        return match["bare"][-1] != ")" and not match.string.startswith(",", match.end())
    ends_line = match["bare"][-1].isalnum() and _LINE_END.match(match.string, match.end())
    return _operator(match).lstrip("\"'\\").startswith(": ") and bool(ends_line)


def _is_word_a_secret(match: Match, word: str, vague: bool, in_environment: bool) -> bool:
    """Judge an unquoted value that could also be the name of a variable or a type."""
    if "." in word:
        return any(_is_long_key(part) and _is_mixed(part) for part in word.split("."))
    if in_environment and _stands_alone(match):
        return True
    if re.search(r"\d\d|\d[A-Za-z]", word) and "_" not in word:
        return True
    if vague or "_" in word or (_NAMES_A_SECRET.search(word) and not word.endswith(("secret", "pass"))):
        return False
    if word.lower() == match["label"].lower():
        return False
    return _is_mixed(word) or (word.islower() and _stands_alone(match))


def _spoken(match: Match) -> Span:
    """Accept what follows "my password is" or `--password` if it is quoted or is no plain word."""
    if match["quote"] is not None:
        value = match["quoted"]
        if _is_stand_in(value) or _BETWEEN_STRINGS.match(value):
            return None
        is_lexeme = match[0].lower().startswith("token") and not (len(value) >= 6 and _is_mixed(value))
        return None if is_lexeme else match.span("quoted")
    value = match["bare"].rstrip(".:?)")
    if len(value) < 4 or _is_stand_in(value) or value[0] in "-<[({*" or re.fullmatch(r"\d{1,4}-[\w-]+", value):
        return None
    if _is_mixed(value.rstrip("!")) or _is_long_key(value):
        return match.start("bare"), match.start("bare") + len(value)
    return None


IN_URLS = (
    secret_rule("", "://", _URL_PASSWORD, _literal),
    Rule(SECRET, r"://[A-Za-z0-9]{20}", r"://(?P<value>(?=[A-Za-z]*+\d)[A-Za-z0-9]{20,}+):?@"),
    secret_rule("", r"hooks\.slack\.com/", r"(?:services|workflows|triggers)/(?P<value>[\w/-]{8,})"),
    secret_rule("", r"discord(?:app)?\.com/api/webhooks/", r"\d+/(?P<value>[\w-]{8,})"),
)

LABELLED = (
    secret_rule(START, r"(?:[Bb]earer|BEARER|Basic) ", _CREDENTIAL, _credential),
    secret_rule("", r"(?i:authorization)" + _ASSIGNS, _ANY_SCHEME, _header),
    secret_rule("", r" (?:-u|--user) ", r"""["']?[\w.@-]++:(?!\d+\s)(?P<value>[^\s"'\\]++)""", _curl_user),
    secret_rule(_PARAMETER_START, _PARAMETER, _PARAMETER_VALUE, _query_value),
    secret_rule("", rf"(?P<label>{_LABEL})(?P<sign>{_ASSIGNS})", _ASSIGNED, _labelled),
    secret_rule("", _SAYS, _SAID, _spoken),
    secret_rule(r"(?<![\w-])", r"--(?:password|token|secret|api-key) ", _LITERAL, _spoken),
    secret_rule(r"<[\w:-]{0,32}?", r"(?i:password|secret|token|api[_-]?key)>", _ELEMENT_TEXT, _literal),
)
