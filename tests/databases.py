"""Empty databases for tests. A server's URL comes from the environment, and `.ci/postgres` starts one."""

import os
import secrets
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

_DRIVERS = {"postgres": "postgresql+psycopg", "mysql": "mysql+pymysql"}


class Database:
    """`url` is what a user would type. `run` goes straight to the driver, past all of Kutna."""

    def __init__(self, kind, url):
        self.kind, self.url = kind, url
        target = sa.make_url(url).set(drivername=_DRIVERS.get(kind, kind))
        self.engine = sa.create_engine(target, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")

    def run(self, *statements):
        """The rows of the last statement."""
        with self.engine.connect().execution_options(no_parameters=True) as connection:
            results = [connection.exec_driver_sql(statement) for statement in statements]
            return [tuple(row) for row in results[-1]] if results[-1].returns_rows else None

    def tables(self):
        return sorted(sa.inspect(self.engine).get_table_names())


@contextmanager
def _empty(kind):
    if kind == "sqlite":
        yield Database(kind, f"sqlite:///{Path.cwd() / 'shop.db'}")
        return
    variable = f"KUTNA_TEST_{kind.upper()}"
    if not os.environ.get(variable):
        pytest.skip(f"needs a server's URL in {variable}")
    server, name = Database(kind, os.environ[variable]), f"kutna_{secrets.token_hex(6)}"
    server.run(f"CREATE DATABASE {name}{' CHARACTER SET utf8mb4' * (kind == 'mysql')}")
    try:
        yield Database(kind, sa.make_url(server.url).set(database=name).render_as_string(hide_password=False))
    finally:
        server.run(f"DROP DATABASE {name}{' WITH (FORCE)' * (kind == 'postgres')}")


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def database(request, _in_scratch_folder):
    with _empty(request.param) as empty:
        yield empty


def on(*kinds):
    """Run a test on these kinds of database only."""
    return pytest.mark.parametrize("database", kinds, indirect=True)
