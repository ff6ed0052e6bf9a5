from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from backend.accounts.models import ApiToken, PasswordAttempt, User
from backend.accounts.services.throttling import MAX_FAILURES, WINDOW_MINUTES
from backend.accounts.services.users import create_token, get_first_admin_path
from tests.support.factories import PASSWORD, create_client, make_user

pytestmark = pytest.mark.django_db
NEW_PASSWORD = "another long password"


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *settings.PASSWORD_HASHERS]


def create_account(name, **options):
    user = make_user(name, **options)
    user.set_password(PASSWORD)
    user.save()
    return user


def log_in(name, password, address="127.0.0.1"):
    return APIClient().post("/login/", {"username": name, "password": password}, "multipart", REMOTE_ADDR=address)


def create_token_client(token):
    return APIClient(HTTP_AUTHORIZATION=f"Token {token}")


@pytest.mark.parametrize(
    ("password", "cause"),
    [("Password", "too common"), ("40271993856", "entirely numeric"), ("customs-lab1", "too similar to the username")],
)
def test_guessable_password_is_refused_wherever_one_is_set(password, cause):
    body = {"token": get_first_admin_path().split("/")[-2], "name": "customs-lab", "password": password}
    assert cause in APIClient().post("/api/first-admin/", body).json()["detail"]
    assert not User.objects.exists()
    client = create_client(create_account("customs-lab"))
    assert cause in client.post("/api/me/password/", {"current": PASSWORD, "new": password}).json()["detail"]


def test_the_first_admin_link_works_once_and_logs_in():
    path, client = get_first_admin_path(), APIClient()
    body = {"token": path.split("/")[-2], "name": "admin", "password": PASSWORD}
    assert client.get(path).status_code == 200
    assert client.post("/api/first-admin/", body | {"token": "wrong"}).status_code == 404
    assert "too short" in client.post("/api/first-admin/", body | {"password": "short"}).json()["detail"]
    assert not User.objects.exists()

    assert client.post("/api/first-admin/", body).status_code == 201
    assert client.get("/api/me/").json()["admin"]
    assert get_first_admin_path() is None
    assert APIClient().get(path).status_code == 404
    assert APIClient().post("/api/first-admin/", body | {"name": "second"}).status_code == 404


def test_a_name_logs_in_whatever_its_case():
    create_account("Labeler")
    assert log_in("labeler", PASSWORD).status_code == 302


def test_wrong_passwords_lock_one_name_at_one_address_for_a_while():
    create_account("labeler"), create_account("reviewer")
    for _ in range(MAX_FAILURES["both"]):
        assert log_in("labeler", "wrong").status_code == 200
        log_in("labeler", "")  # must not pass for a success, which would reset the count
    refused = log_in("LABELER", PASSWORD)
    assert refused.status_code == 429
    assert "Too many wrong passwords" in refused.text
    assert log_in("labeler", PASSWORD, address="127.0.0.2").status_code == 302
    assert log_in("reviewer", PASSWORD).status_code == 302

    PasswordAttempt.objects.update(created_at=timezone.now() - timedelta(minutes=WINDOW_MINUTES + 1))
    assert log_in("labeler", PASSWORD).status_code == 302


def test_changing_your_password_needs_the_old_one_and_ends_your_other_logins():
    user = create_account("labeler")
    here, elsewhere = create_client(user), create_client(user)
    assert here.post("/api/me/password/", {"current": "wrong", "new": NEW_PASSWORD}).status_code == 400
    assert here.post("/api/me/password/", {"current": PASSWORD, "new": NEW_PASSWORD}).status_code == 204
    assert (here.get("/api/me/").status_code, elsewhere.get("/api/me/").status_code) == (200, 401)
    assert log_in("labeler", NEW_PASSWORD).status_code == 302


def test_a_token_is_shown_once_stored_hashed_and_revoked_only_by_its_user():
    client = create_client(create_account("labeler"))
    made = client.post("/api/me/tokens/", {"name": "script"}).json()
    assert create_token_client(made["token"]).get("/api/me/").json()["name"] == "labeler"
    assert made["token"] not in str(ApiToken.objects.values().get()) + client.get("/api/me/tokens/").text

    assert create_client(create_account("other")).delete(f"/api/me/tokens/{made['id']}/").status_code == 404
    assert client.delete(f"/api/me/tokens/{made['id']}/").status_code == 204
    assert create_token_client(made["token"]).get("/api/me/").status_code == 401


@pytest.mark.parametrize("change", [{"password": NEW_PASSWORD}, {"active": False}])
def test_a_reset_or_a_deactivation_ends_logins_and_tokens(change):
    user = create_account("labeler")
    clients = [create_client(user), create_token_client(create_token(user=user, name="script"))]
    assert create_client(create_account("admin", admin=True)).patch(f"/api/users/{user.id}/", change).status_code == 200
    assert [client.get("/api/me/").status_code for client in clients] == [401, 401]
    assert log_in("labeler", PASSWORD).status_code == 200
    assert (log_in("labeler", NEW_PASSWORD).status_code == 302) == ("password" in change)


@pytest.mark.parametrize("change", [{"admin": False}, {"active": False}])
def test_the_last_admin_stays(change):
    admin = create_account("admin", admin=True)
    assert "only admin" in create_client(admin).patch(f"/api/users/{admin.id}/", change).json()["detail"]


@pytest.mark.parametrize("name", ["ADMIN", "two words", "<b>", "a" * 151, "nul\0"])
def test_a_taken_or_malformed_name_is_refused(name):
    client = create_client(create_account("admin", admin=True))
    assert client.post("/api/users/", {"name": name, "password": PASSWORD}).status_code == 400
