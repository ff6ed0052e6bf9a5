"""Django's session store and authentication backend, with their two per-request queries prepared."""

from datetime import datetime
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import User
from backend.core.db.prepared import prepare_query


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        # PostgreSQL raises an error rather than compare text that holds a NUL.
        if key.isalnum() and (found := _select_sessions(key, timezone.now())):
            return found[0]
        self._session_key = None
        return None


class Backend(ModelBackend):
    def get_user(self, user_id: Any) -> User | None:
        return next(iter(_select_active_users(user_id)), None)


@prepare_query
def _select_sessions(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)


@prepare_query
def _select_active_users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(id=user_id, is_active=True)
