from typing import Any

from django.dispatch import receiver

from backend.accounts.models import User
from backend.accounts.services.users import user_deactivated
from backend.projects.services.members import transfer_project_ownership


@receiver(user_deactivated)
def transfer_projects_on_deactivation(user: User, admin: User, **_: Any) -> None:
    transfer_project_ownership(user, admin)
