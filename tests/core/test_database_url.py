import pickle
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kutna import KutnaError
from kutna.core.errors import located
from kutna.core.plain import plain
from kutna.core.settings import DatabaseUrl, Setting

URL = Setting("url", DatabaseUrl, None)


@pytest.mark.parametrize(
    ("typed", "kept", "secrets"),
    [
        ("postgresql://ann:s3cret@db:5432/shop", "postgresql://ann@db:5432/shop", {"password": "s3cret"}),
        ("postgresql://ann:p@s/s?w#:d@db/shop", "postgresql://ann@db/shop", {"password": "p@s/s?w#:d"}),
        ("PostgreSQL://ann@corp:a%40b@[::1]:5/x", "postgresql://ann@corp@[::1]:5/x", {"password": "a@b"}),
        ("mysql://db:3306/shop?user=ann@corp", "mysql://db:3306/shop?user=ann@corp", {}),
        ("jdbc:mysql://db:1/s?password=a@b&c&x=1", "mysql://db:1/s?password=&x=1", {"password": "a@b&c"}),
        ("pg://u:a@db/s?sslPassword=b", "pg://u@db/s?sslPassword=", {"password": "a", "sslpassword": "b"}),
        ("oracle+cx_oracle://u:a@db", "oracle+cx_oracle://u@db", {"password": "a"}),
        ("mssql+pyodbc:///?odbc_connect=PWD%3Dx", "mssql+pyodbc:///?odbc_connect=", {"odbc_connect": "PWD=x"}),
    ],
)
def test_passwords_are_taken_out(typed, kept, secrets):
    url = URL.validate(typed)
    assert (url, url.secrets) == (kept, secrets)
    assert URL.validate(url).secrets == secrets
    assert URL.validate(kept) == kept
    assert type(plain(url)) is str
    assert pickle.loads(pickle.dumps(url)).secrets == {}


@given(st.text(st.characters(codec="utf-8"), min_size=1), st.text("ab1@:/?#& ", min_size=1))
def test_any_password_is_found_whole(escaped, pasted):
    for password, typed in ((escaped, quote(escaped, safe="")), (pasted, pasted)):
        url = URL.validate(f"postgresql://ann:{typed}@db:5432/shop?sslmode=require")
        assert (url, url.secrets) == ("postgresql://ann@db:5432/shop?sslmode=require", {"password": password})


@pytest.mark.parametrize(
    "typed",
    [
        "postgresql://ann:s3cret/shop",
        "postgresql:/ann:s3cret@db/shop",
        "ann:s3cret@db/shop",
        "host=db user=ann password=s3cret",
        "Server=db;PWD=s3cret",
        "postgresql://ann:s3cret@db:port/shop",
        "sqlite+pysqlcipher://:s3cret@/shop.db",
        ["postgresql://ann:s3cret@db/shop"],
    ],
)
def test_a_malformed_url_is_refused_and_not_repeated(typed):
    with pytest.raises(KutnaError, match="not well formed") as refusal:
        URL.validate(typed)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("typed", ["data/shop.db", Path("data/shop.db"), "sqlite:///data/shop.db"])
def test_a_sqlite_database_is_a_path_like_any_other(typed, tmp_path):
    assert URL.validate(typed, tmp_path / "project") == str(tmp_path / "project" / "data" / "shop.db")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No file postgresql:/ann:s3@cret@db/shop.", "No file postgresql:/ann:***@db/shop."),
        ("See mysql://db/shop?password=s3cret&x=1", "See mysql://db/shop?password=***&x=1"),
        ("Write to ann@example.org: 10:30", "Write to ann@example.org: 10:30"),
    ],
)
def test_no_message_shows_a_password(message, shown):
    with pytest.raises(KutnaError) as refusal, located(message):
        raise KutnaError(message)
    assert str(refusal.value) == f"{shown}: {shown}"
