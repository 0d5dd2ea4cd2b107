"""Passwords and random secrets, of which only hashes are stored."""

import hashlib
import secrets
import threading
import unicodedata
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from server.errors import Denied

MIN_PASSWORD_LENGTH = 10
HASH_METHOD = "scrypt"

# A hash takes a core and 32 MB, so a crowd at the sign-in page must not take every thread's worth.
_hashing = threading.BoundedSemaphore(2)


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def hash_password(password: str) -> str:
    """Slow on purpose: call it outside `Db.writing()`."""
    if len(password) < MIN_PASSWORD_LENGTH:
        raise Denied(422, "weak_password", f"A password has at least {MIN_PASSWORD_LENGTH} characters.")
    with _hashing:
        return generate_password_hash(unicodedata.normalize("NFKC", password), HASH_METHOD)


def password_matches(password_hash: str | None, password: str) -> bool:
    """Takes as long without a hash, so that the time does not tell which names exist."""
    against = password_hash or _decoy_hash()
    with _hashing:
        return check_password_hash(against, unicodedata.normalize("NFKC", password))


@cache
def _decoy_hash() -> str:
    return hash_password(new_secret())
