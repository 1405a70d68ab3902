"""Personal data: e-mail addresses, card and phone numbers."""

import re

from vitto.formats.secret_patterns.rule import CARD, EMAIL, PHONE, START, Match, Rule, Span, before, regex

# E-mail addresses

_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0370-\u052f"
_DOMAIN = rf"(?P<domain>(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}(?P<top>[A-Za-z]{{2,24}}+))(?![0-9])"
_LOCAL_PART_REVERSED = re.compile(rf"(?:[{_LETTER}_%+-]|\.(?!\.)|'(?=[OoDd](?![a-z])))+")
_ESCAPE = re.compile(r"[nrt0]|u[0-9a-fA-F]{4}|x00")
_USUAL_TOP = frozenset(["com", "org", "net", "edu", "gov", "mil", "info", "biz", "dev", "app", "example", "test"])
_FILE_TYPE = regex(r"png|jpe?g|gif|svg|webp|avif|ico|pdf|css|[jt]sx?|json|html?|txt|ya?ml|t?gz|service|(?-i:mT)")
_OPERAND = re.compile(r"(?:self|np|jnp|torch|tf)\.")
_REMOTE_PATH = re.compile(r":(?:[/~]|[\w.-]{1,64}/)")


def _email(match: Match) -> Span:
    # The pattern starts at the "@", which `re` finds many times faster than the start of a word.
    text = match.string
    local = _LOCAL_PART_REVERSED.match(before(match, 128)[::-1])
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

_NUMBER_START = START + r"(?<![0-9][.])"
_NUMBER_END = r"(?![A-Za-z0-9_]|[.-][0-9])"
_ID_LABEL = regex(
    r"(?:(?:(?<![a-z])|(?<=\\n))(?:ids?|order|invoice|tracking|ref|reference|serial|sku|part|ticket|seed|txn"
    r"|transaction|timestamp|ts|time|epoch|nonce|imei|isbn)|(?-i:[a-z]I[dD]s?))"
    r"""(?:[ _-]?(?:number|num|no|is))*[\s\\"':=#.\[(/_-]*$"""
)
_CARD_LABEL = regex(r"card|visa|maestro|unionpay|\bcc\b|\bpan\b")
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
    return bool(_OPERATOR_AFTER.match(match.string, end) or _OPERATOR_BEFORE.search(before(match, 4)))


def _card(match: Match) -> Span:
    number = match["value"]
    if not _is_card(_digits(number)):
        # A fifth group is more often the security code than the end of a 19-digit number.
        number = number[:19]
        if number.isdigit() or not _is_card(_digits(number)):
            return None
    end = match.start() + len(number)
    if _ID_LABEL.search(before(match)):
        return None
    # One in ten snowflake ids, microsecond counts and round amounts passes the Luhn check by chance.
    doubtful = number.isdigit() and (len(number) not in (14, 15, 16) or _is_arithmetic(match, end))
    if (doubtful or re.fullmatch(r"(?:\d\d00\D?)+", number)) and not _CARD_LABEL.search(before(match)):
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
    return None if _is_arithmetic(match, match.end()) or _ID_LABEL.search(before(match)) else match.span()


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
_INTERNATIONAL = rf"(?=\+[1-9]){START}(?<![)+])\+{_GROUPS}"
_AMERICAN = (
    rf"(?=[\d(]){_NUMBER_START}(?<!\d-)(?:1[ .-]?)??"
    rf"(?:\(\d{{3}}\)[ -]?\d{{3}}[ .-]|(?:\d{{3}}-){{2}}|(?:\d{{3}}\.){{2}})\d{{4}}{_NUMBER_END}"
)
_PHONE_LABEL = (
    r"(?i:phone|tel|mobile|cell|fax|whatsapp|contact[ _]?n(?:umber|o)|my number"
    r"|(?:call|text|reach|contact) (?:me|us|him|her|them))"
)
_LABELLED_PHONE = (
    rf"(?:{START}|(?<=[Tt]ele|[Cc]ell)|(?=[PMF][a-z])){_PHONE_LABEL}"
    r"""(?i:[ _-]?(?:numbers?|num|no|is|at|on|to)|[ \\"':=#.>*-]){1,12}+"""
    rf"(?P<value>(?:\+|\((?=\d+\)))?{_GROUPS})"
)

PERSONAL = (
    Rule(EMAIL, "@", "@" + _DOMAIN, _email),
    Rule(EMAIL, "%40", "%40" + _DOMAIN, _email),
    Rule(CARD, _NUMBER_CUE, _CARD, _card),
    Rule(PHONE, r"\+[1-9][\d ()./-]{8}", _INTERNATIONAL, _international_phone),
    Rule(PHONE, _NUMBER_CUE, _AMERICAN, _american_phone),
    Rule(PHONE, _PHONE_LABEL + r"[ -/:-~]{1,32}\d[\d ()./-]{6}", _LABELLED_PHONE, _labelled_phone),
)
