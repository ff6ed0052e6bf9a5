"""Real PostgreSQL and Redis servers in temporary folders.

`python -m tests.support.services COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg
import redis

from tests.support.server import find_free_port, wait_until

# Debian keeps the server's programs off the PATH.
_SEARCH_PATH = os.pathsep.join([*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))), os.environ["PATH"]])
INITDB = shutil.which("initdb", path=_SEARCH_PATH)
ARE_INSTALLED = bool(INITDB and shutil.which("redis-server"))
ABSENT = "PostgreSQL or Redis is missing: install them (apt install postgresql redis-server)"


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, find_free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        if not Path(folder, "PG_VERSION").exists():
            self._run("initdb", "--username=grainmark", "--auth=trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", f"{self.folder}/log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def create_database(self, name=None, template="template1"):
        """Its URL."""
        name = name or f"lab_{uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def url(self, database):
        return f"postgres://grainmark@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [Path(INITDB).resolve().with_name(program), "--pgdata", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self, *options):
        self.port, self.options = find_free_port(), options
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", "", *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self._is_ready)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        try:
            return redis.from_url(self.url).ping()
        except redis.ConnectionError as error:
            return isinstance(error, redis.AuthenticationError)


@contextmanager
def run_services(lasting_folder=None):
    with tempfile.TemporaryDirectory(prefix="grainmark-postgres-") as folder:
        postgres, broker = Postgres(lasting_folder or folder), Redis()
        postgres.start()
        broker.start()
        try:
            yield postgres, broker
        finally:
            broker.stop()
            postgres.stop()


if __name__ == "__main__":
    if not ARE_INSTALLED:
        sys.exit(ABSENT)
    with run_services() as (postgres, broker):
        urls = {"DATABASE_URL": postgres.create_database(), "REDIS_URL": broker.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | urls).returncode)
