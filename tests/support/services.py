"""Scratch PostgreSQL and Redis servers, which listen only on sockets in a folder of their own.

`python -m tests.support.services start|stop FOLDER` serves .ci/start-services.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import psycopg2
from redis import Redis, RedisError

_DEBIAN_FOLDERS = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
PG_CTL = shutil.which("pg_ctl", path=os.pathsep.join([*_DEBIAN_FOLDERS, os.environ.get("PATH", "")]))
ARE_INSTALLED = bool(PG_CTL and shutil.which("redis-server"))
# PostgreSQL refuses to run as root.
_OWNER = "postgres" if os.geteuid() == 0 else None


class Services:
    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    @contextlib.contextmanager
    def running(cls, *, durable=False):
        services = cls(tempfile.mkdtemp(prefix="torsobench-services-"))
        try:
            services.start(durable=durable)
            yield services
        finally:
            services.stop()

    def start(self, *, durable=False):
        """Unless it is to be `durable`, PostgreSQL does not wait for the disk."""
        if _OWNER:
            shutil.chown(self.folder, _OWNER)
        self._pg_ctl("initdb", "-o", "--no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C")
        with (self.folder / "postgres/postgresql.conf").open("a") as conf:
            conf.write(f"listen_addresses=''\nunix_socket_directories='{self.folder}'\nfsync={durable}\n")
        self._pg_ctl("start")
        self.start_redis()

    def stop(self):
        self.kill_redis()
        if (self.folder / "postgres/postmaster.pid").exists():
            self._pg_ctl("stop", "--mode=immediate")
        shutil.rmtree(self.folder)

    def crash_postgres(self):
        self._pg_ctl("stop", "--mode=immediate")

    def start_postgres(self):
        self._pg_ctl("start")

    def _pg_ctl(self, *arguments):
        place = ["--pgdata", self.folder / "postgres", "--log", self.folder / "postgres.log", "--silent"]
        subprocess.run([PG_CTL, *arguments, *place], user=_OWNER, cwd=self.folder, check=True)

    def database_url(self, name):
        return f"postgresql://postgres@/{name}?host={self.folder}"

    def create_database(self, template="template0", name=None):
        name = name or f"cup_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def drop_database(self, name):
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with contextlib.closing(psycopg2.connect(self.database_url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def redis_url(self, number=0):
        return f"unix://{self.folder}/redis.sock?db={number}"

    def start_redis(self):
        """It always starts empty."""
        options = {"port": 0, "unixsocket": "redis.sock", "pidfile": "redis.pid", "save": "", "databases": 64}
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        subprocess.run(["redis-server", *words, "--daemonize", "yes"], cwd=self.folder, check=True)
        for _ in range(600):
            with contextlib.suppress(RedisError), Redis.from_url(self.redis_url()) as redis:
                redis.ping()
                return
            time.sleep(0.05)
        raise TimeoutError("Redis did not start.")

    def signal_redis(self, number):
        os.kill(int((self.folder / "redis.pid").read_text()), number)

    def kill_redis(self):
        with contextlib.suppress(FileNotFoundError, psutil.NoSuchProcess):
            psutil.Process(int((self.folder / "redis.pid").read_text())).send_signal(signal.SIGKILL)
        (self.folder / "redis.pid").unlink(missing_ok=True)
        (self.folder / "redis.sock").unlink(missing_ok=True)


if __name__ == "__main__":
    act, folder = sys.argv[1:]
    getattr(Services(folder), act)()
