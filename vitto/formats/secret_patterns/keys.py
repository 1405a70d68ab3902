"""Keys that announce themselves by a prefix or a header."""

from vitto.formats.secret_patterns.rule import START, Match, Span, is_random, secret_rule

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
_CERTAIN = ("sk-proj-", "sk-ant-", "sk_live_", "sk_test_", "ghp_", "github_pat_", "glpat-", "xox", "AIza")


def _key(match: Match) -> Span:
    key = match[0]
    if key.startswith("ASIA") and key.isalpha() and len(key) != 20:
        return None
    if key.startswith("SG.") and key.count(".") == 1 and len(key) < 25:
        return None
    return match.span() if key.startswith(_CERTAIN) or is_random(key) else None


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

PRIVATE_KEY = secret_rule(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,20}", "PRIVATE KEY", _PEM_BODY)

PREFIXED = (
    secret_rule(r"(?<!\d)\d{6,12}", r":AA[\w-]{8}", r"[\w-]{20,}"),  # Telegram
    secret_rule(START, r"eyJ[\w-]{5}", r"[\w-]*+(?:\.[\w-]++){0,4}", _jwt),
    *(secret_rule(START, cue, rest, _key) for cue, rest in _KEYS),
)
