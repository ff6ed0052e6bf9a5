import re

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from backend.accounts.models import User
from backend.accounts.services.users import get_first_admin_path
from backend.core.log_formatting import redact_secrets
from backend.projects.models import Invitation, Project, ReferencePicture, Role
from backend.projects.permissions import get_role
from tests.support.factories import PASSWORD, create_client, make_user

ROUTE = "/api/projects/imports/"


def post_invitation(owner, role="labeler"):
    return create_client(owner).post(f"{ROUTE}invitations/", {"role": role}).json()["link"].split("/")[-2]


def post_acceptance(client, token, **credentials):
    return client.post("/api/invitations/accept/", {"token": token, **credentials})


def test_slug_does_not_reveal_whether_a_private_project_has_the_name(project):
    client, admin = create_client(make_user("outsider")), create_client(make_user("admin", admin=True))
    for name in ("imports", "exports"):
        assert re.fullmatch(f"{name}-[0-9a-f]{{6}}", client.post("/api/projects/", {"name": name}).json()["slug"])
    assert admin.post("/api/projects/", {"name": "Exports"}).json()["slug"] == "exports"
    assert re.fullmatch("exports-[0-9a-f]{6}", admin.post("/api/projects/", {"name": "Exports"}).json()["slug"])


@pytest.mark.parametrize(("name", "stem"), [("Imports", "imports"), ("小麦 2027", "小麦-2027"), ("???", "project")])
def test_whoever_creates_a_project_owns_it(labeler, name, stem):
    client = create_client(labeler)
    slug = client.post("/api/projects/", {"name": name}).json()["slug"]
    assert slug.rpartition("-")[0] == stem
    assert get_role(labeler, Project.objects.get(slug=slug)) == Role.OWNER
    assert client.get(f"/projects/{slug}/classes/").status_code == 200


def test_a_new_project_copies_classes_pictures_and_settings_but_not_members(project, owner, viewer, wheat, weed):
    settings = {"instructions": "Outline husks too.", "mm_per_pixel": 0.033, "allow_self_approval": True}
    create_client(owner).patch(ROUTE, settings)
    ReferencePicture.objects.create(label_class=weed, jpeg=b"picture")
    client = create_client(viewer)

    assert client.post("/api/projects/", {"name": "Copy", "copy_from": "imports"}).json().items() >= settings.items()
    copy = Project.objects.get(name="Copy")
    fields = ["name", "number", "colour", "hotkey", "quarantine"]
    assert list(copy.classes.values(*fields)) == list(project.classes.values(*fields))
    assert bytes(copy.classes.get(name="weed").pictures.get().jpeg) == b"picture"
    assert [each.user for each in copy.memberships.all()] == [viewer]
    outsider = create_client(make_user("outsider"))
    assert outsider.post("/api/projects/", {"name": "Copy", "copy_from": "imports"}).status_code == 404


@pytest.mark.parametrize("change", [{"name": " "}, {"name": "a\x07"}, {"mm_per_pixel": 0}, {"mm_per_pixel": "NaN"}])
def test_bad_settings_are_refused(owner, change):
    assert create_client(owner).patch(ROUTE, change).status_code == 400


def test_a_binned_project_is_gone_until_an_owner_restores_it(owner, labeler, photo):
    as_owner, as_labeler = create_client(owner), create_client(labeler)
    assert as_owner.delete(ROUTE).status_code == 204
    assert as_labeler.get(f"/api/photos/{photo.id}/").status_code == 404
    assert as_owner.get("/api/projects/").json()["results"] == []
    assert [each["slug"] for each in as_owner.get("/api/projects/?binned=true").json()["results"]] == ["imports"]
    assert as_labeler.post(f"{ROUTE}restore/").status_code == 404
    assert as_owner.post(f"{ROUTE}restore/").status_code == 200
    assert as_labeler.get(f"/api/photos/{photo.id}/").status_code == 200


def test_an_invitation_makes_one_account(project, owner):
    token, newcomer = post_invitation(owner, "reviewer"), APIClient()
    assert token not in str(Invitation.objects.values().get())
    assert "Join Imports" in newcomer.get(f"/invitations/{token}/").text
    assert post_acceptance(newcomer, token, name="owner", password=PASSWORD).status_code == 400

    assert post_acceptance(newcomer, token, name="newcomer", password=PASSWORD).status_code == 200
    assert newcomer.get(ROUTE).status_code == 200
    assert get_role(User.objects.get(username="newcomer"), project) == Role.REVIEWER
    assert post_acceptance(APIClient(), token, name="second", password=PASSWORD).status_code == 404
    assert not User.objects.filter(username="second").exists()


def test_trying_your_own_invitation_neither_demotes_you_nor_uses_it_up(project, owner, viewer):
    token = post_invitation(owner)
    for user in (owner, viewer):
        assert post_acceptance(create_client(user), token).status_code == 200
    assert (get_role(owner, project), get_role(viewer, project)) == (Role.OWNER, Role.LABELER)


@pytest.mark.parametrize("ending", ["expired", "withdrawn", "inviter removed"])
def test_an_invitation_ends(project, owner, ending):
    other_owner = make_user("other", project, Role.OWNER)
    token = post_invitation(other_owner, "owner")
    if ending == "expired":
        Invitation.objects.update(expires_at=timezone.now())
    elif ending == "withdrawn":
        create_client(owner).delete(f"/api/invitations/{Invitation.objects.get().id}/")
    else:
        create_client(owner).delete(f"{ROUTE}members/{other_owner.id}/")
    assert post_acceptance(create_client(make_user("outsider")), token).status_code == 404


def test_a_project_keeps_an_active_owner(project, owner, labeler):
    client, own_route = create_client(owner), f"{ROUTE}members/{owner.id}/"
    User.objects.filter(id=make_user("departed", project, Role.OWNER).id).update(is_active=False)
    assert "only owner" in client.put(own_route, {"role": "viewer"}).json()["detail"]
    assert "only owner" in client.delete(own_route).json()["detail"]
    client.put(f"{ROUTE}members/{labeler.id}/", {"role": "owner"})
    assert client.delete(own_route).status_code == 204

    admin = make_user("admin", admin=True)
    create_client(admin).patch(f"/api/users/{labeler.id}/", {"active": False})
    assert project.memberships.get(user=admin).role == Role.OWNER


def test_a_member_who_leaves_gives_up_their_photos(labeler, photo):
    photo.assignee = labeler
    photo.save()
    assert create_client(labeler).delete(f"{ROUTE}members/{labeler.id}/").status_code == 204
    photo.refresh_from_db()
    assert photo.assignee is None


def test_one_time_links_never_reach_the_log(owner):
    for path in (get_first_admin_path(), f"/invitations/{post_invitation(owner)}/"):
        logged = redact_secrets(f"Internal Server Error: {path} after /login/?next={path}")
        assert path.split("/")[-2] not in logged
