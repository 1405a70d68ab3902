"""What counts as a secret: the rules that `vitto.formats.secrets` applies, in order.

To stay linear in time, a pattern never fails after an unbounded run that could hold its own start again.
It takes the whole run, and its `locate` function turns it down.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

SECRET, EMAIL, CARD, PHONE = "[SECRET]", "[EMAIL]", "[CARD]", "[PHONE]"

Match = re.Match[str]
Span = tuple[int, int] | None


def _value(match: Match) -> Span:
    return match.span("value" if "value" in match.re.groupindex else 0)


class Rule(NamedTuple):
    """A `pattern`, and `locate`, which says what part of a match to replace, if any.

    The pattern runs only on a text in whose UTF-8 bytes Hyperscan finds `cue`. Keep a cue short and free of
    lookarounds, and make sure that every text with a secret of this kind holds it.
    """

    placeholder: str
    cue: str
    pattern: str
    locate: Callable[[Match], Span] = _value


def _secret(lead: str, cue: str, rest: str, locate: Callable[[Match], Span] = _value) -> Rule:
    """Make a rule whose cue is a part of its pattern, so that the two cannot drift apart."""
    return Rule(SECRET, cue, lead + cue + rest, locate)


def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


def _before(match: Match, length: int = 40) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


# The start of a word. The last character of an escape such as \n, \u4e2d or %20 is not part of the word.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt0])|(?<=\\u[0-9a-fA-F]{4})|(?<=\\x00)|(?<=%[0-9A-F]{2}))"
_QUOTE = r"""\\{0,7}["'`]"""


# Keys that announce themselves

_KEYS = (
    (r"sk-[\w-]{8}", r"[\w-]*"),  # OpenAI, Anthropic, OpenRouter, Langfuse, DeepSeek
    (r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{8}", r"[A-Z0-9]*"),  # AWS
    (r"gh[pousr]_[A-Za-z0-9]{8}", r"[A-Za-z0-9]*"),
    (r"github_pat_\w{8}", r"\w*"),
    (r"gl(?:pat|ptt|dt|rt|cbt|oas)-[\w-]{8}", r"[\w-]*(?:\.[\w-]{2}\.\w+)?"),  # GitLab
    (r"x(?:ox[abeoprs]|app)-[\w-]{8}", r"[\w-]*"),  # Slack
    (r"(?:AIza|GOCSPX-|ya29\.)[\w-]{8}", r"[\w-]*(?:\.[\w-]{16,})*"),  # Google
    (r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{6}", r"[A-Za-z0-9]*"),  # Stripe
    (r"(?:hf|npm|gsk|r8|sk)_[A-Za-z0-9]{8}", r"[A-Za-z0-9]{4,}+(?!_)"),  # Hugging Face, npm, Groq, Replicate
    (r"pypi-Ag[\w-]{8}", r"[\w-]*"),
    (r"SG\.[\w-]{8}", r"[\w-]*(?:\.[\w-]+)?"),  # SendGrid
    (r"(?:xai|pplx|tvly|nvapi|pcsk|lsv2|shpat|dop_v1|dckr_pat|lin_api|ntn|sbp)[_-][\w-]{8}", r"[\w-]{8,}"),
    (r"dapi[0-9a-f]{8}", r"[0-9a-f]{16,}"),  # Databricks
)
_WORDS = re.compile(r"(?:(?>[A-Z]?[a-z]{2,15}(?:[A-Z][a-z]{2,15})*|[a-z]?\d{1,4}|[a-z])(?:[_.-]++|$))++")
_CERTAIN = ("sk-proj-", "sk-ant-", "sk_live_", "sk_test_", "ghp_", "github_pat_", "glpat-", "xox", "AIza")


def _is_random(text: str) -> bool:
    """Tell a generated string from words, slugs and identifiers."""
    return len(text) > 100 or not _WORDS.fullmatch(text)


def _key(match: Match) -> Span:
    key = match[0]
    if key.startswith("ASIA") and key.isalpha() and len(key) != 20:
        return None
    if key.startswith("SG.") and key.count(".") == 1 and len(key) < 25:
        return None
    return match.span() if key.startswith(_CERTAIN) or _is_random(key) else None


def _jwt(match: Match) -> Span:
    return match.span() if "." in match[0] else None


_PEM_LABEL = r"PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_PEM_GAP = r"(?:\s|\\{1,4}[nr])"
_PEM_LINE = r"(?:[A-Za-z0-9+/=]|\\/)"
# Without an END line, the key stops where the base64 does, so that the text after it survives.
_PEM_BODY = (
    rf"(?: BLOCK)? ?-{{4,5}}(?:(?:[^-]|-(?!---))*+-{{4,5}} ?END [A-Z0-9 ]{{0,20}}{_PEM_LABEL}"
    rf"|(?:{_PEM_GAP}*+(?:(?:Proc-Type|DEK-Info|Version): [\w,. -]++|{_PEM_LINE}{{16,}}+"
    rf"""|{_PEM_LINE}++(?=[\r\n"'\\]|\.\.\.|\Z)))++)"""
)


# Credentials known by their place or their label

_STAND_IN = _regex(
    r"\$\{.*|\$\(.*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*)|[\w:-]*[#$]?\{[^{}]*\}[\w{}:-]*|\{\{.*|<.*>"
    r"|\[[a-z_ ]+\]|%(?:\(\w+\))?[sr]|%\w+%|[\W_x]*|[a-z_-]{1,8}(?:\*{3,}|\.{3})"
    r"|(?:your|insert|enter)[ _-][a-z _-]+"
    r"|none|null|nil|true|false|undefined|required|optional|redacted|string|str"
)
_BASE64 = re.compile(r"(?=.{8})(?=.*?[a-z][A-Z0-9]{2}|.*=$)[A-Za-z0-9+/]+={0,2}")
_ENV_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+")
_NAMES_A_SECRET = _regex(r"pass|pwd|secret|token|key|credential")
_LABEL = (
    r"(?i:pass(?:word|wd|phrase|code)?|pwd|secret|token"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|master|license|subscription)[_ -]?key)"
)
_NOT_A_LABEL = _regex(
    r"(?:(?:next|page|continuation|sync|cancel|cancellation)_?token|(?:by|com|sur|tres|over|under)pass"
    r"|(?:low|high|band|first|second|one|single|multi|render|n|num)[_ -]?pass)$"
)
_ISSUER = _regex(r"(?:access|auth|api|refresh|bearer|bot|session|private|github|gh|hf|slack)[_ -]?$")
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
_BETWEEN_STRINGS = _regex(r"""[\s),;\]}"']|[+.%] ?[\w$.]+(?: ?[+.(]|\)|$)|\\n""")
_EXPRESSION = _regex(
    r"[(\[{<=>|:?~]|[-*&!@$]*[a-z_][\w.]*(?:[(\[<{]|::|->|\?\.)"
    r"|[*&!:-]+[a-z_.]+$|\.{0,2}/[a-z]+/"
)
_NAME = _regex(r"[a-z_]\w*(?:\.[a-z_]\w*)*")
_TYPE = _regex(
    r"bytes|text|any|bool(?:ean)?|number|(?:[iuf]|u?int|float)\d*|integer|object|varchar|char|unknown|yes|no"
)
_CONSTANT = re.compile(r"[a-z]+(?:\.[a-z]+)+|X(?:-[A-Z][a-z]+)+")
_TOKEN_LIKE = _regex(r"\w[\w.~+/=:|!@#$%-]*")
_MORE_VALUE = _regex(r"(?:[,;][\w!@#$%^&*+-]++(?!=))+")
_LINE_END = _regex(r"""[ \t]*(?:[\r\n#]|\\[rn]|\Z)|\\*["'`]""")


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
    if "authorization" in _before(match, 24).lower():
        return match.span("value")
    if match[0][:6].lower() == "bearer":
        generated = len(value) >= 8 and _is_mixed(value) if len(value) < 20 else _is_random(value)
    else:
        generated = match[0][0] == "B" and len(value) % 4 == 0 and bool(_BASE64.fullmatch(value))
    return match.span("value") if generated else None


def _header(match: Match) -> Span:
    value = match["value"]
    return _literal(match) if _is_mixed(value) or _is_long_key(value) else None


def _curl_user(match: Match) -> Span:
    # Other commands take "-u user:group".
    return _literal(match) if "curl" in _before(match, 200) else None


def _query_value(match: Match) -> Span:
    # Plain "key" and "code" carry sort keys and country codes as often as credentials.
    value = match["value"]
    if match["name"].lower() in ("key", "code", "auth") and not (len(value) >= 12 and _is_random(value)):
        return None
    return None if _NOT_A_LABEL.search(match["name"]) else _literal(match)


def _labelled(match: Match) -> Span:
    """Accept the literal after a label, unless it reads as code, prose or a stand-in."""
    label, prefix = match["label"].lower(), _before(match, 16)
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
    return len(value) >= 20 and not _ENV_NAME.fullmatch(value.strip("_")) and _is_random(value.strip("_"))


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


# E-mail addresses

_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0370-\u052f"
_DOMAIN = rf"(?P<domain>(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}(?P<top>[A-Za-z]{{2,24}}+))(?![0-9])"
_LOCAL_PART_REVERSED = re.compile(rf"(?:[{_LETTER}_%+-]|\.(?!\.)|'(?=[OoDd](?![a-z])))+")
_ESCAPE = re.compile(r"[nrt0]|u[0-9a-fA-F]{4}|x00")
_USUAL_TOP = frozenset(["com", "org", "net", "edu", "gov", "mil", "info", "biz", "dev", "app", "example", "test"])
_FILE_TYPE = _regex(r"png|jpe?g|gif|svg|webp|avif|ico|pdf|css|[jt]sx?|json|html?|txt|ya?ml|t?gz|service|(?-i:mT)")
_OPERAND = re.compile(r"(?:self|np|jnp|torch|tf)\.")
_REMOTE_PATH = re.compile(r":(?:[/~]|[\w.-]{1,64}/)")


def _email(match: Match) -> Span:
    # The pattern starts at the "@", which `re` finds many times faster than the start of a word.
    text = match.string
    local = _LOCAL_PART_REVERSED.match(_before(match, 128)[::-1])
    if not local:
        return None
    start, at, end = match.start() - local.end(), match.start(), match.end()
    if text[start - 1 : start] == "\\" and (escape := _ESCAPE.match(text, start, at)):
        start = escape.end()
    name = text[start:at].lstrip(".+-%'")
    start = at - len(name)
    if not name or name == "git" or text.endswith("://", 0, start) or _REMOTE_PATH.match(text, end):
        return None
    top = match["top"]
    if top.lower() not in _USUAL_TOP and (
        _FILE_TYPE.fullmatch(top)
        or _OPERAND.match(match["domain"])
        or text.startswith(("(", "[", "_"), end)
        or (len(top) > 2 and len(name) < 3)
    ):
        return None
    return start, end


# Card and phone numbers

_NUMBER_START = _START + r"(?<![0-9][.])"
_NUMBER_END = r"(?![A-Za-z0-9_]|[.-][0-9])"
_ID_LABEL = _regex(
    r"(?:(?:(?<![a-z])|(?<=\\n))(?:ids?|order|invoice|tracking|ref|reference|serial|sku|part|ticket|seed|txn"
    r"|transaction|timestamp|ts|time|epoch|nonce|imei|isbn)|(?-i:[a-z]I[dD]s?))"
    r"""(?:[ _-]?(?:number|num|no|is))*[\s\\"':=#.\[(/_-]*$"""
)
_CARD_LABEL = _regex(r"card|visa|maestro|unionpay|\bcc\b|\bpan\b")
_ISSUED = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Mir
    r"|3[47]\d{13}|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?"  # American Express, Diners Club
    r"|(?:35(?:2[89]|[3-8]\d)|6011|64[4-9]\d|6[25]\d\d)\d{12,15}"  # JCB, Discover, UnionPay
    r"|(?:50(?:18|20|38)|5893|6304|6759|676[1-3])\d{12,15}"  # Maestro
)
_CARD_SHAPE = (
    r"(?P<value>\d{13,19}|\d{4}(?P<gap>[ .-])"
    r"(?:\d{6}(?P=gap)\d{4,5}|\d{4}(?:(?P=gap)\d{4}){2}(?:(?P=gap)\d{3})?))"
)
_OPERATOR_BEFORE = re.compile(r"(?:<<|\$|[\d)] ?[*+]) ?$")
_OPERATOR_AFTER = re.compile(r" ?=|>>|(?:[*+]| [*+] )\d")
_DATE = re.compile(r"\+?(?:(?:19|20)\d\d[./-][01]\d[./-][0-3]\d|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d)(?![\d-])")


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number)


def _shortened(number: str, longest: int) -> str:
    """Drop the trailing groups that make `number` too long: they are whatever the text says next."""
    while len(_digits(number)) > longest and (cut := max(number.rfind(" "), number.rfind("/"))) > 0:
        number = number[:cut]
    return number


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_arithmetic(match: Match, end: int) -> bool:
    return bool(_OPERATOR_AFTER.match(match.string, end) or _OPERATOR_BEFORE.search(_before(match, 4)))


def _card(match: Match) -> Span:
    number = match["value"]
    if not _is_card(_digits(number)):
        # A fifth group is more often the security code than the end of a 19-digit number.
        number = number[:19]
        if number.isdigit() or not _is_card(_digits(number)):
            return None
    end = match.start() + len(number)
    if _ID_LABEL.search(_before(match)):
        return None
    # One in ten snowflake ids, microsecond counts and round amounts passes the Luhn check by chance.
    doubtful = number.isdigit() and (len(number) not in (14, 15, 16) or _is_arithmetic(match, end))
    if (doubtful or re.fullmatch(r"(?:\d\d00\D?)+", number)) and not _CARD_LABEL.search(_before(match)):
        return None
    return match.start(), end


def _international_phone(match: Match) -> Span:
    longest = 11 if match[0][1] in "17" else 15
    number = _shortened(match[0], longest)
    digits, end = _digits(number), match.start() + len(number)
    shortest = 11 if number[1] in "17" else 10 if number[1:].isdigit() else 9
    if not shortest <= len(digits) <= longest or digits.endswith("000000") or _DATE.match(number):
        return None
    if re.search(r"\d\.\d{5}", number) or number.count(".") == 1 or _OPERATOR_AFTER.match(match.string, end):
        return None
    return match.start(), end


def _american_phone(match: Match) -> Span:
    return None if _is_arithmetic(match, match.end()) or _ID_LABEL.search(_before(match)) else match.span()


def _labelled_phone(match: Match) -> Span:
    number = _shortened(match["value"], 15)
    start, end = match.start("value"), match.start("value") + len(number)
    if not 7 <= len(_digits(number)) <= 15 or _DATE.match(number) or _OPERATOR_AFTER.match(match.string, end):
        return None
    return None if re.fullmatch(r"\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}", number) else (start, end)


_GROUPS = r"\d{1,15}+(?:(?:[ ./-]|[ -]?\(|\)[ -]?)\d{1,12}+(?!:\d)){0,7}" + _NUMBER_END
# Each cue without a literal costs a microsecond per KB, so cards and American phones share one. It passes
# over the decimals of a float; the second line is for a card at the start of the text or after an escape.
_NUMBER_CUE = (
    r"(?:(?:[^.\d]|\D\.)[2-6]\d{3}[ .-]?\d{4}(?:\d\d[ .-]|[ .-]?)|[-.)] ?\d{3}[ .-])\d{4}"
    r"|^\.?\d{4}[ .-]?\d{4}|\\[ux0]\w*\d{4}|%[0-9A-F]\d{5}"
)
# A lookahead, so that a number that is no card does not hide one that starts at its second group.
_CARD = rf"(?=\d{{4}}){_NUMBER_START}(?={_CARD_SHAPE}{_NUMBER_END})"
_INTERNATIONAL = rf"(?=\+[1-9]){_START}(?<![)+])\+{_GROUPS}"
_AMERICAN = (
    rf"(?=[\d(]){_NUMBER_START}(?<!\d-)(?:1[ .-]?)??"
    rf"(?:\(\d{{3}}\)[ -]?\d{{3}}[ .-]|(?:\d{{3}}-){{2}}|(?:\d{{3}}\.){{2}})\d{{4}}{_NUMBER_END}"
)
_PHONE_LABEL = (
    r"(?i:phone|tel|mobile|cell|fax|whatsapp|contact[ _]?n(?:umber|o)|my number"
    r"|(?:call|text|reach|contact) (?:me|us|him|her|them))"
)
_LABELLED_PHONE = (
    rf"(?:{_START}|(?<=[Tt]ele|[Cc]ell)|(?=[PMF][a-z])){_PHONE_LABEL}"
    r"""(?i:[ _-]?(?:numbers?|num|no|is|at|on|to)|[ \\"':=#.>*-]){1,12}+"""
    rf"(?P<value>(?:\+|\((?=\d+\)))?{_GROUPS})"
)

RULES = (
    _secret(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,20}", "PRIVATE KEY", _PEM_BODY),
    _secret("", "://", _URL_PASSWORD, _literal),
    Rule(SECRET, r"://[A-Za-z0-9]{20}", r"://(?P<value>(?=[A-Za-z]*+\d)[A-Za-z0-9]{20,}+):?@"),
    _secret("", r"hooks\.slack\.com/", r"(?:services|workflows|triggers)/(?P<value>[\w/-]{8,})"),
    _secret("", r"discord(?:app)?\.com/api/webhooks/", r"\d+/(?P<value>[\w-]{8,})"),
    _secret(r"(?<!\d)\d{6,12}", r":AA[\w-]{8}", r"[\w-]{20,}"),  # Telegram
    _secret(_START, r"eyJ[\w-]{5}", r"[\w-]*+(?:\.[\w-]++){0,4}", _jwt),
    *(_secret(_START, cue, rest, _key) for cue, rest in _KEYS),
    _secret(_START, r"(?:[Bb]earer|BEARER|Basic) ", _CREDENTIAL, _credential),
    _secret("", r"(?i:authorization)" + _ASSIGNS, _ANY_SCHEME, _header),
    _secret("", r" (?:-u|--user) ", r"""["']?[\w.@-]++:(?!\d+\s)(?P<value>[^\s"'\\]++)""", _curl_user),
    _secret(_PARAMETER_START, _PARAMETER, _PARAMETER_VALUE, _query_value),
    _secret("", rf"(?P<label>{_LABEL})(?P<sign>{_ASSIGNS})", _ASSIGNED, _labelled),
    _secret("", _SAYS, _SAID, _spoken),
    _secret(r"(?<![\w-])", r"--(?:password|token|secret|api-key) ", _LITERAL, _spoken),
    _secret(r"<[\w:-]{0,32}?", r"(?i:password|secret|token|api[_-]?key)>", _ELEMENT_TEXT, _literal),
    Rule(EMAIL, "@", "@" + _DOMAIN, _email),
    Rule(EMAIL, "%40", "%40" + _DOMAIN, _email),
    Rule(CARD, _NUMBER_CUE, _CARD, _card),
    Rule(PHONE, r"\+[1-9][\d ()./-]{8}", _INTERNATIONAL, _international_phone),
    Rule(PHONE, _NUMBER_CUE, _AMERICAN, _american_phone),
    Rule(PHONE, _PHONE_LABEL + r"[ -/:-~]{1,32}\d[\d ()./-]{6}", _LABELLED_PHONE, _labelled_phone),
)
