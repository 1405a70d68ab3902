"""Fake keys are built by concatenation, so that no secret scanner trips on this file."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from vitto.formats.secrets import PLACEHOLDERS, scrub

BODY = "a1B2c3D4" + "e5F6g7H8" + "i9J0k1L2" + "m3N4o5P6"
KEYS = [
    *(
        prefix + BODY
        for prefix in [
            *("sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-12-34-"),
            *("AIza", "ya29.", "GOCSPX-", "sk_live_", "rk_test_", "whsec_", "hf_", "npm_", "pypi-Ag"),
            *("gsk_", "xai-", "pplx-", "r8_", "123456789:AA"),
        ]
    ),
    "sk-" + "abc123def456",
    "sk-" + "abcdefghijklmnopqrstuvwxyz",
    "sk-" + "1234567890",
    "ghp_" + "x" * 36,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "SG." + BODY[:22] + "." + BODY,
    "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiIxIn0." + BODY,
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))

# In each row, the part between « and » is the one to be replaced.
CREDENTIALS = [
    f"«{BEGIN}\n{BODY}\nAb==\n{END}» and more",
    f'{{"pem": "«{BEGIN}\\n{BODY}\\n{END}»\\n"}}',
    f"«{BEGIN}\n{BODY}\n{BODY}»\n\nWhy does this fail?",
    f'"«{BEGIN}\\n{BODY}\\nAb»"',
    "postgres://app:«hunter2»@db/x",
    "postgres://app:«password»@db.example.com:5432/x",
    "redis://:«hunter2»@cache:6379",
    "mysql://app:«p@ss:w/rd#1»@db.example.com/x",
    "mysql://app:«p#s?s!(x)»@db/x",
    "amqp://app:«12345»@[::1]/x",
    f"https://«{BODY}»@errors.example.com/1",
    "https://hooks.slack.com/" + f"services/«T0000/B0000/{BODY}»",
    "https://example.com/?api_key=«abcdef»&page=2",
    f"https://example.com/?a=1&key=«{BODY}»#top",
    "https://example.com/?a=1&X-Amz-Signature=«0a1b2c3d»",
    "https://example.com/?accessToken=«abc123def»&a=1",
    "Authorization: Bearer «abcdef»",
    f"send Bearer «{BODY}».",
    '{"Authorization": "Basic «dXNlcjpwYXNz»"}',
    "authorization: token «abc123def456»",
    "curl -u admin:«hunter2» https://example.com",
    "login --password «hunter2» --verbose",
    'api_key = "«abcdef»"',
    'api_key: str = "«abcdef»"',
    "os.environ['API_KEY'] = '«abcdef»'",
    "connect(password='«it is a long one»', port=1)",
    "'password' => '«hunter»',",
    "PASSWORD=«hunter»",
    "export DB_PASSWORD=«p@ss(w0rd)!» && run",
    "DB_PASS=«change_me»\nDB_HOST=db",
    "DB_PASSWORD=«a1b2,c3;d4»,DB_HOST=db",
    "Server=db;Password=«hunter»;Port=1",
    '{"password": "«hun\\"ter»", "user": "ann"}',
    '"{\\"password\\": \\"«hunter2»\\"}"',
    '{"clientSecret":"«abcdef»"}',
    f'{{"token": "«{BODY}»"}}',
    "db:\n  password: «changeme»\n  port: 1",
    "db:\\n  password: «hunter2»\\n  port: 1",
    "**Password:** «hunter2»",
    f"X-Api-Key: «{BODY}»",
    "aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY»",
    "<password>«hunter»</password>",
    "my password is «hunter2!x»",
    "My password is «hunter2». Help!",
    "the password for my account is '«hunter»'",
]
EMAILS = [
    "Write to «ann.lee+x@mail.example.co.uk».",
    "<«a@b.co»>",
    "'«o'brien@example.com»'",
    "«josé@müller.de»",
    "mailto:«ann@example.agency»?subject=x",
    "?to=«ann%40example.com»&a=1",
    "line\\n«ann@example.com»\\n",
    "邮箱«ann@example.com»谢谢",
]
CARDS = [
    "«4111111111111111»",
    "Pay with «4111 1111 1111 1111» 123.",
    "«5555-5555-5555-4444», 12/29",
    "«3782 822463 10005»",
    "in 2024 «4111 1111 1111 1111»",
    "I paid «6011111111111117»",
    "card «4222222222222»",
    "卡号«4111111111111111»。",
    "\\n«4111111111111111»",
    "\\u4e00«4111111111111111»",
    "?q=pay%20«4111111111111111»",
    "Amex «3782 822463 10005»",
    "Amex.«378282246310005»",
]
PHONES = [
    "«+14155552671»",
    "«+1 (415) 555-2671» 24 hours a day",
    "Ring «+44 20 7946 0958».",
    "«+49 (0)30 901820»",
    "«+33.1.42.68.53.00»",
    "«(415) 555-2671»",
    "(«415-555-2671»)",
    "«415.555.2671»",
    "«1-800-555-0199»",
    "phone: «4155552671»",
    '{"phoneNumber": "«020 7946 0958»"}',
    '{"home_phone": «4155552671»}',
    "Tel. «030/901820»",
    "call me at «555-2671» today",
    "My mobile number is «07700 900123».",
    "电话«+8613800138000»。",
]
CODE = [
    "token = get_token()",
    'password = os.environ["X"]',
    "password: string",
    "password: SecretStr",
    "token: Optional[str] = None",
    "Client(api_key=api_key, password=pw1, token=self.token)",
    "password = password1",
    "{ password: hashed, token: jwt }",
    'if password == "":',
    'input("Password: ") or print("x")',
    'print("token: " + token + "!")',
    "TOKEN=${TOKEN}",
    "PASSWORD=$DB_PASSWORD",
    'api_key = "YOUR_API_KEY"',
    "password: '{{ vault.password }}'",
    'f"Bearer {token}"',
    'f"postgres://{user}:{password}@{host}/x"',
    "max_tokens=25000",
    'Token: "#ddd0c0"',
    '_CLIENT_SECRET = "client.secret"',
    "login --token=hf_***",
    'eos_token = "</s>"',
    '"next_page_token": "abc123def456"',
    "@pytest.mark.slow\\n@app.route('/')\n+@functools.cache",
    "@angular/core pkg@1.2.3 logo@2x.png",
    "git@github.com:org/repo.git",
    "ssh://deploy@example.com/repo",
    "http://localhost:4873/@scope/pkg",
    "https://example.com/?key=name&code=US",
    "a@b.T + x@self.weight + q@k.transpose(0, 1)",
    "sk-learn sk-learn-compatible-estimators task-1234567890abcdefghijkl",
    "hf_hub_download npm_package_version",
    f'pem.startswith("{BEGIN}")',
]
PROSE = [
    "My password is incorrect!",
    "password: The password to log in with.",
    "Arguments to pass to `fs.open`",
    "Bearer tokens and Basic authentication",
    "The token is 12-character long",
    "The hotel 12345678 sold 1000000 phones",
]
NUMBERS = [
    "2024-01-15T10:30:00+05:30, 2024-01-15 10:30:00 +0530",
    "+2024-01-15 10:30",
    "call me on 2024-01-15",
    "1.2.3+20240115103000 192.168.100.1234 10.200.100.1",
    "550e8400-e29b-41d4-a716-446655440000",
    "da39a3ee5e6b4b0d3255bfef95601890afd80709",
    "<<100+2000000000=2000000100>> 100 +2000000000",
    "500-200-1000=-700, 500-200-1000 = -700",
    "+37.7749295 -122.4194155",
    "4155552671 1700000000000 1234567890123456789",
    "4111111111111111110",
    "4111111111111112",
    "0.4111111111111111 4111111111111111.5",
    "order #4111111111111111",
    '{"userId": 4111111111111111, "timestamp": "4111111111111111"}',
    "order 415-555-2671",
]
MARKED = {"[SECRET]": CREDENTIALS, "[EMAIL]": EMAILS, "[CARD]": CARDS, "[PHONE]": PHONES}


def unmarked(row):
    return row.replace("«", "").replace("»", "")


def test_the_placeholders_are_fixed():
    assert PLACEHOLDERS == ("[SECRET]", "[EMAIL]", "[CARD]", "[PHONE]")


@pytest.mark.parametrize("key", KEYS)
def test_a_known_key_goes_wherever_it_stands(key):
    for place in ["{}", "Use {}.", "KEY='{}'", "a\\n{}\\n", "密钥{}是", "\0{}\0", "\\u4e2d{}"]:
        assert scrub(place.format(key)) == place.format("[SECRET]")


@pytest.mark.parametrize(("placeholder", "row"), [(p, row) for p, rows in MARKED.items() for row in rows])
def test_only_the_secret_part_is_replaced(placeholder, row):
    assert scrub(unmarked(row)) == row[: row.index("«")] + placeholder + row[row.index("»") + 1 :]


@pytest.mark.parametrize("text", CODE + PROSE + NUMBERS)
def test_code_prose_dates_and_ids_come_back_as_the_same_object(text):
    assert scrub(text) is text


@pytest.mark.parametrize("row", CREDENTIALS + EMAILS)
def test_a_json_string_stays_valid(row):
    assert isinstance(json.loads(scrub(json.dumps(unmarked(row)))), str)


def test_every_secret_in_a_long_list_goes():
    assert scrub("ann@example.com,+14155552671 4111111111111111\n" * 50) == "[EMAIL],[PHONE] [CARD]\n" * 50


@pytest.mark.parametrize("gap", [" ", ",", "/", " - ", "\\n"])
@pytest.mark.parametrize("number", ["+14155552671", "415-555-2671", "(415) 555-2671", "4111111111111111"])
def test_numbers_in_a_row_go_one_by_one(number, gap):
    assert scrub(gap.join([number] * 20)) == gap.join([scrub(number)] * 20)


def test_an_endless_chain_of_glued_secrets_is_dropped_whole():
    assert scrub("(415) 555-2671" * 100) == "[SECRET]"


def test_threads_can_scrub_at_once():
    text = "x " * 20_000
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(scrub, [text + "ann@example.com"] * 200)) == {text + "[EMAIL]"}


PIECES = [
    *KEYS,
    *PLACEHOLDERS,
    *CODE,
    *NUMBERS,
    *(piece for rows in MARKED.values() for row in rows for piece in row.replace("»", "«").split("«")),
    *" \n\\\"'@:=+-.,/(){}1a中",
]


@seed(1)
@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join))
def test_scrubbing_twice_changes_nothing_more(text):
    once = scrub(text)
    assert scrub(once) is once
