"""Who may use each route. A route that is missing here fails test_routes.py.

One line a route: its URL's name, and for each method the least that gets past the permission check. A page is "GET".
The parameters in the URL come from `Lab.arguments`, whose job and export are somebody else's.
"""

ANYONE, USER, ADMIN = "anyone", "user", "admin"
VIEWER, LABELER, REVIEWER, OWNER = "viewer", "labeler", "reviewer", "owner"

PAGES = {
    "login": ANYONE,
    "first-admin": ANYONE,
    "invitation": ANYONE,
    "account": USER,
    "projects": USER,
    "all-projects": USER,
    "users": ADMIN,
    "server": ADMIN,
    "project": VIEWER,
    "photos": VIEWER,
    "editor": VIEWER,
    "queue": VIEWER,
    "gallery": VIEWER,
    "finds": VIEWER,
    "lots": VIEWER,
    "lot-report": VIEWER,
    "dashboard": VIEWER,
    "traits": VIEWER,
    "history": VIEWER,
    "exports": VIEWER,
    "import-labels": OWNER,
    "import": OWNER,
    "classes": VIEWER,
    "examples": VIEWER,
    "prelabels": VIEWER,
    "members": VIEWER,
    "project-settings": OWNER,
    "bin": OWNER,
}

ROUTES = {name: {"GET": least} for name, least in PAGES.items()} | {
    # Accounts and the server
    "health": {"GET": ANYONE},
    "login": {"GET": ANYONE, "POST": ANYONE, "PUT": ANYONE},
    "logout": {"POST": USER},
    "api-schema": {"GET": ANYONE},
    "api-first-admin": {"POST": ANYONE},
    "api-me": {"GET": USER},
    "api-password": {"POST": USER},
    "api-tokens": {"GET": USER, "POST": USER},
    "api-token": {"DELETE": USER},
    "api-users": {"GET": ADMIN, "POST": ADMIN},
    "api-user": {"PATCH": ADMIN},
    "api-server": {"GET": ADMIN},
    "api-backup-schedule": {"PUT": ADMIN},
    # Projects and members
    "api-projects": {"GET": USER, "POST": USER},
    "api-project": {"GET": VIEWER, "PATCH": OWNER, "DELETE": OWNER},
    "api-project-restore": {"POST": OWNER},
    "api-members": {"GET": VIEWER, "POST": OWNER},
    "api-member": {"PUT": OWNER, "DELETE": OWNER},
    "api-invitations": {"GET": OWNER, "POST": OWNER},
    "api-invitation": {"DELETE": OWNER},
    "api-invitation-accept": {"POST": ANYONE},
    # Classes
    "api-classes": {"GET": VIEWER, "POST": OWNER},
    "api-classes-import": {"POST": OWNER},
    "api-classes-import-preview": {"POST": OWNER},
    "api-class": {"GET": VIEWER, "PATCH": OWNER},
    "api-class-removal": {"GET": OWNER, "POST": OWNER},
    "api-class-restore": {"GET": OWNER, "POST": OWNER},
    "api-pictures": {"POST": OWNER},
    "api-picture": {"GET": VIEWER, "DELETE": OWNER},
    # Jobs
    "api-jobs": {"GET": VIEWER},
    "api-jobs-cancel": {"POST": LABELER},
    "api-job": {"GET": VIEWER},
    "api-job-cancel": {"POST": REVIEWER},
    "api-job-retry": {"POST": OWNER},
    # Photos, lots and objects
    "api-upload": {"POST": LABELER},
    "api-photos-known": {"POST": LABELER},
    "api-photos": {"GET": VIEWER},
    "api-photo": {"GET": VIEWER, "PATCH": LABELER},
    "api-scale-changes": {"GET": VIEWER},
    "api-original": {"GET": VIEWER},
    "api-tile": {"GET": VIEWER},
    "api-photos-move": {"POST": LABELER},
    "api-photos-bin": {"POST": OWNER},
    "api-photos-restore": {"POST": OWNER},
    "api-lots": {"GET": VIEWER, "POST": LABELER},
    "api-lots-match": {"POST": LABELER},
    "api-lot": {"PATCH": LABELER},
    "api-objects": {"GET": VIEWER},
    "api-edits": {"POST": LABELER},
    # Clicks and pre-labels
    "api-warm": {"POST": USER},
    "api-segment": {"POST": LABELER},
    "api-find": {"POST": LABELER},
    "api-prelabel-setup": {"GET": VIEWER, "PATCH": OWNER},
    "api-prelabel-photos": {"POST": REVIEWER},
    "api-prelabel-quality": {"GET": VIEWER},
    "api-prelabel-photo": {"POST": LABELER},
    "api-prelabel-preview": {"POST": LABELER},
    "api-ignore-regions": {"GET": VIEWER, "POST": LABELER},
    "api-ignore-region": {"DELETE": LABELER},
    "api-ignore-region-move": {"POST": OWNER},
    # Suggestions and checks
    "api-examples": {"GET": VIEWER},
    "api-debris-class": {"POST": LABELER},
    "api-example": {"PATCH": LABELER},
    "api-example-picture": {"GET": VIEWER},
    "api-suggestions": {"GET": VIEWER},
    "api-refresh-suggestions": {"POST": LABELER},
    "api-accept-suggestions": {"POST": LABELER},
    "api-dismissal": {"PUT": LABELER, "DELETE": LABELER},
    # The gallery
    "api-gallery": {"GET": VIEWER},
    "api-gallery-objects": {"GET": VIEWER},
    "api-gallery-crops": {"GET": VIEWER},
    "api-gallery-edits": {"POST": LABELER},
    "api-crop": {"GET": VIEWER},
    # History
    "api-history": {"GET": VIEWER},
    "api-revision": {"GET": VIEWER},
    "api-restore-revision": {"POST": LABELER},
    "api-diff": {"GET": VIEWER},
    "api-batches": {"GET": VIEWER},
    "api-undo-batch": {"POST": LABELER},
    "api-audit": {"GET": VIEWER},
    # Review
    "api-queue": {"GET": VIEWER},
    "api-photos-assign": {"POST": OWNER},
    "api-next-photo": {"POST": LABELER},
    "api-review-status": {"GET": VIEWER},
    "api-submit": {"POST": LABELER},
    "api-withdraw": {"POST": LABELER},
    "api-labelled-by-hand": {"POST": LABELER},
    "api-approve": {"POST": REVIEWER},
    "api-send-back": {"POST": REVIEWER},
    "api-reject": {"POST": LABELER},
    "api-reopen": {"POST": REVIEWER},
    "api-comments": {"GET": VIEWER, "POST": LABELER},
    "api-comment": {"PATCH": LABELER},
    "api-finds": {"GET": VIEWER},
    "api-finds-decide": {"POST": REVIEWER},
    # Reports
    "api-dashboard": {"GET": VIEWER},
    "api-lot-report": {"GET": VIEWER},
    "api-lot-report-csv": {"GET": VIEWER},
    "api-active-time": {"POST": LABELER},
    # Traits
    "api-traits": {"GET": VIEWER, "POST": VIEWER},
    "api-traits-objects": {"GET": VIEWER},
    "api-traits-csv": {"GET": VIEWER},
    # Exports and imports
    "api-exports": {"GET": VIEWER, "POST": LABELER},
    "api-export-preview": {"POST": VIEWER},
    "api-export": {"GET": VIEWER, "DELETE": OWNER},
    "api-export-download": {"GET": VIEWER},
    "api-lot-split": {"PUT": REVIEWER},
    "api-imports": {"GET": OWNER, "POST": OWNER},
    "api-import": {"GET": OWNER, "PATCH": OWNER, "DELETE": OWNER},
    "api-import-start": {"POST": OWNER},
    "api-import-masks": {"POST": OWNER},
    "api-import-skipped": {"GET": OWNER},
}

SOCKETS = {
    "ws/projects/<str:slug>/": VIEWER,
    "ws/photos/<int:photo_id>/": VIEWER,
}


def build_inputs(lab):
    """The query or the body, for the routes that need one to get as far as their permission check, or to answer."""
    project, keys = {"project": lab.project.slug}, {"key": lab.objects[0].id}
    return {
        "api-jobs": project,
        "api-jobs-cancel": project,
        "api-photos": project,
        "api-gallery-objects": keys,
        "api-gallery-crops": keys,
        "api-diff": {"since": 0},
        "api-member": {"role": VIEWER},
        "api-comment": {"resolved": True},
        "api-restore-revision": {"seen": lab.photo.revision},
    }
